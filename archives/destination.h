/* Where an archive may be written. Private to this layer. */
#pragma once

#include "base/error.h"

/* The absolute path of `folder` without symbolic links, if an archive may go there. The caller frees it. */
char *destination_resolve(const char *folder, GError **error);

/* Whether replacing `path` loses nothing but an earlier archive. */
bool destination_check_replaceable(const char *path, GError **error);

/* realpath, for a path whose last parts may not be there yet. The caller frees it. */
char *destination_real_path(const char *given, GError **error);

/* The git work tree that holds the absolute `path`, which the caller frees; NULL if none does. */
char *destination_git_tree(const char *path);
