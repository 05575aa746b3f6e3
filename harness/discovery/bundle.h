/* What a bundler wrote: a folder, or the build in a pack. Its name may come from another person, so it is never
 * listed, and only regular files inside it are opened. A Bundle owns all that it points to, but for the pack. */
#pragma once

#include "archives/archive.h"
#include "modules/manifest.h"

typedef struct {
    char *root;       /* its real path; NULL if it is in a pack, or not at hand */
    const Pack *pack; /* NULL unless it is in one */

    Manifest *manifest;        /* NULL if it has none that fits it */
    const char *manifest_path; /* static; NULL if none was found */
    char *problem;             /* why `manifest` is NULL */
    const char *cure;          /* static */
    bool is_faulty;            /* it has a manifest, but one that cannot be used */
} Bundle;

/* Either may be NULL. Reads the manifest, and keeps it if the build has each script that it names. */
Bundle *bundle_open(const char *folder, const Pack *pack);
void bundle_free(Bundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, bundle_free)

bool bundle_is_at_hand(const Bundle *bundle);

/* The path in the build of the script or style sheet at `url`; NULL if it is another site's, or another kind of file.
 * Where the build is not at hand, it is the URL's own path. The caller frees it. */
char *bundle_locate(const Bundle *bundle, const Archive *archive, const char *url);

/* Drops the manifest unless it describes the files that the page loaded: `paths` maps each to whether the page's HTML
 * asked for it. */
void bundle_check_loaded(Bundle *bundle, GHashTable *paths);
