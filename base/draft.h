/* A file that takes its place whole or not at all, whenever the program stops. Until then it has no name, or a hidden
 * one where the file system cannot do without. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct Draft Draft;

/* Makes the folders above `path`, and follows it if it is a symbolic link. Refuses to replace anything but a regular
 * file. */
Draft *draft_new(const char *path, mode_t mode, GError **error);

/* Where it will be, as an absolute path. The draft owns it. */
const char *draft_path(const Draft *draft);

/* Not buffered. */
bool draft_write(Draft *draft, const void *bytes, size_t length, GError **error);

bool draft_commit(Draft *draft, GError **error);

/* Discards what was not committed. */
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)
