/* Folders of files. */
#pragma once

#include "base/error.h"

enum { FILES_MAX = 200000 };

/* The usual name of the folder of our own state, which may lie in a build but is no part of it. */
#define FILES_STATE_FOLDER ".reprise"

/* The regular files below `folder`, as sorted relative paths. Symbolic links are followed, and dangling ones skipped.
 * So is a FILES_STATE_FOLDER. Fails on a link that loops or leaves `folder`, and past FILES_MAX. The caller owns the
 * array, which owns the strings. */
GPtrArray *files_list(const char *folder, GError **error);

/* Opens the regular file at `path` below `root`, which is a real path, for reading. Whatever has become of it since it
 * was listed, no link leads out of `root` and nothing blocks. -1 on failure, with only the cause as the error. */
int files_open_inside(const char *root, const char *path, GError **error);

/* Removes `path` and all below it, following no link. True if nothing is left. */
bool files_remove_tree(const char *path);
