/* The sizes at which pages are compared. Each is named "WIDTHxHEIGHT". */
#pragma once

#include "archives/archive.h"

enum { VIEWPORTS_MAX = 8 };

typedef struct {
    int width, height;
} Viewport;

/* Reads a value of --viewport. */
bool viewport_read(const char *text, Viewport *viewport, GError **error);

/* Appends to `names` (char *) those that it lacks of the values of --viewport, which may be NULL. */
bool viewports_read(const char *const *values, GPtrArray *names, GError **error);

/* A new list of names, with only the size at which `archive` is loaded. */
GPtrArray *viewports_new(const Archive *archive);
