/* Vite's manifest: which files of a build import which. A Manifest owns all that it points to. */
#pragma once

#include "base/error.h"

enum { MANIFEST_MAX_BYTES = 32 * 1000 * 1000, MANIFEST_MAX_VALUES = 2 * 1000 * 1000 };

typedef struct {
    char *path;   /* within the dist, as the manifest has it: it may lead anywhere */
    char *source; /* the module that it stands for; NULL for a shared chunk */
    bool is_entry;
    GPtrArray *imports;         /* ManifestFile *: its static imports and its style sheets */
    GPtrArray *dynamic_imports; /* ManifestFile * */
} ManifestFile;

typedef struct {
    GPtrArray *files; /* ManifestFile *, each path once */
    GHashTable *by_path;
} Manifest;

/* NULL with no error for JSON of another kind, such as a web app manifest. An error is only the cause. */
Manifest *manifest_parse(GBytes *text, GError **error);
void manifest_free(Manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)

/* NULL if it names no such file. */
const ManifestFile *manifest_file(const Manifest *manifest, const char *path);
