/* An archive as HAR 1.2, with the members that DevTools and Playwright add to it. One body is in memory at a time. */
#pragma once

#include "archives/archive.h"

typedef struct {
    char *file; /* absolute */
    guint entries;
    uint64_t size_bytes;
    GPtrArray *warnings; /* char *: what the HAR could not carry, and what in it looks private */
} Export;

/* The file is owner-only, and whole or absent. It replaces nothing but a HAR or an empty file. */
Export *export_har(const Archive *archive, const char *path, GError **error);

void export_free(Export *export);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Export, export_free)
