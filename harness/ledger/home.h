/* The folder in which the program keeps what outlasts a command: $REPRISE_STATE, else .reprise in the current one. */
#pragma once

#include "base/error.h"

/* The absolute path of `name` in it, whether or not either exists. The caller frees it. */
char *home_path(const char *name);

/* Makes the folder if it is not there, hidden from git. */
bool home_prepare(GError **error);

/* Whether the file at `path` below the real path `root` is in this folder, or in another project's. */
bool home_holds(const char *root, const char *path);
