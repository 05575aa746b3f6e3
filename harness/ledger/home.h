/* The folder in which the program keeps what outlasts a command: $REPRISE_STATE, else .reprise in the current one. */
#pragma once

#include "base/error.h"

/* The path of `name` in it, whether or not either exists. The caller frees it. */
char *home_path(const char *name);

/* Makes the folder if it is not there, hidden from git. */
bool home_prepare(GError **error);

/* Where it lies below the real path `root`, as "/a/b/"; NULL if it does not. The caller frees it. */
char *home_below(const char *root);
