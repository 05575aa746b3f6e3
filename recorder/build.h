/* The local copy of the deployed build: which responses are its files, and under which URLs the site serves it. */
#pragma once

#include "recorder/capture.h"

typedef struct Build Build;

/* Lists the folder, and refuses an empty one. Files are read only when a response has their size. */
Build *build_open(const char *folder, GError **error);
void build_free(Build *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_free)

/* Compares the bodies of `load` with the files. Sets the archive's build_folder and digests, adds the mounts that this
 * shows after any that were given, the most used first, then the page's root if none is on its origin, and notes signs
 * that another build is deployed. The calls below come after it. */
void build_match(Build *build, const Load *load, Archive *archive);

/* After that, for what a workload loaded: its files and their mounts. */
void build_match_more(Build *build, const Load *load, Archive *archive);

/* The relative path, owned by the build, of the file that has the body of `request`; NULL if none has. */
const char *build_path_of(const Build *build, const LoadRequest *request);

/* Whether the build has a file at `url`, under one of the archive's mounts. */
bool build_serves(const Build *build, const Archive *archive, const char *url);

/* The build's own HTML for the page of `load`, which the caller owns; NULL if it has none. */
GBytes *build_read_document(const Build *build, const Archive *archive, const Load *load);
