/* A window that moves over a file or a pipe, plain or gzipped. An error is only the cause. */
#pragma once

#include "base/error.h"
#include "base/outline.h"

enum { SOURCE_FIRST_BYTES = 256 * 1024, SOURCE_MAX_WINDOW_BYTES = 250 * 1000 * 1000 };

typedef struct {
    Span rest;     /* read, and not yet taken: the user moves its start */
    bool is_whole; /* whether the file ends where `rest` does */
    bool is_held;  /* while it is set, what was taken stays in the window */

    struct gzFile_s *file;
    char *window;
    size_t capacity;
    size_t dropped_bytes;
} Source;

/* Reads the first bytes. */
Source *source_open(const char *path, GError **error);
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

/* Makes `rest` longer, unless the file ends. Every Span into the window is void after it. */
bool source_extend(Source *source, GError **error);

/* All that is in the window, taken or not. */
Span source_window(const Source *source);

/* How far into the text `at` is. */
size_t source_offset(const Source *source, const char *at);
