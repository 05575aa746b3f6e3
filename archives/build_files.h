/* The files of a build, in a folder or carried by an archive, and the two hashes that tell one build from another.
 * What macOS strews about (._* and .DS_Store) is no part of a build. */
#pragma once

#include "archives/archive.h"
#include "archives/staging.h"

typedef struct {
    char *folder;     /* absolute; NULL if they are in a pack */
    const Pack *pack; /* borrowed from the archive */
    GPtrArray *paths; /* char *: relative and sorted */
} BuildFiles;

BuildFiles *build_files_of_folder(const char *folder, GError **error);

/* The build that `archive` carries, checked against its digest. The archive must outlive the result. */
BuildFiles *build_files_carried(const Archive *archive, GError **error);

void build_files_free(BuildFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildFiles, build_files_free)

/* Fails past ARCHIVE_MAX_BODY_BYTES, and on Ctrl-C. */
GBytes *build_files_read(const BuildFiles *files, const char *path, GError **error);

/* A hash of the paths and sizes, for which no file is opened; and one of the paths and contents. The caller frees each.
 */
char *build_files_listing(const BuildFiles *files);
char *build_files_digest(const BuildFiles *files, GError **error);

/* Writes them, owner-only, into a new or empty folder. */
bool build_files_copy(const BuildFiles *files, const char *folder, GError **error);

/* A copy in the temporary folder. */
Staging *build_files_stage(const BuildFiles *files, GError **error);

/* Notes in `archive` which build is in its build_folder. A build that cannot be read in full gets no digest. */
void build_files_identify(Archive *archive);
