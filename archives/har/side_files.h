/* The files in which Playwright keeps bodies beside a HAR. Private to this folder.
 *
 * A HAR from someone else lands among the user's own files, and whatever it names goes into an archive that may be
 * sent back. So it gets only a regular file below its folder, by no link and no hidden name, and only one that it
 * shows that it knows: by a name that is a hash, or else by the exact size, at the first try. All in a zip is its own.
 */
#pragma once

#include "base/error.h"

typedef struct SideFiles SideFiles;

/* `members` is as from zip_unpack, and must outlive the result. With neither argument, there are no files. */
SideFiles *side_files_new(const char *folder, GHashTable *members);
void side_files_free(SideFiles *sides);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SideFiles, side_files_free)

/* Sets `*bytes`, which the caller owns, or else `*lack`, a constant. Fails only for want of memory. */
bool side_files_read(SideFiles *sides, const char *name, double declared_bytes, GBytes **bytes, const char **lack,
                     GError **error);

/* char *: those that were read on the strength of their size. */
GPtrArray *side_files_named(const SideFiles *sides);
