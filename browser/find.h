/* Where Chrome is. */
#pragma once

#include "base/error.h"

/* The program named by `path` if set, else by CHROME_PATH, else the first Chrome on PATH. The caller frees it. */
char *find_chrome(const char *path, GError **error);
