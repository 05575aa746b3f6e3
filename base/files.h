/* Folders of files. */
#pragma once

#include "base/error.h"

enum { FILES_MAX = 200000 };

/* The regular files below `folder`, as sorted relative paths. Symbolic links are followed, and dangling ones skipped.
 * Fails on a link that loops or leaves `folder`, and past FILES_MAX. The caller owns the array, which owns the strings.
 */
GPtrArray *files_list(const char *folder, GError **error);

/* Removes `path` and all below it, following no link. True if nothing is left. */
bool files_remove_tree(const char *path);
