/* The demo app's files on disk. `path` is within the folder `app`. */
#pragma once

#include "base/error.h"

enum { DEMO_MAX_FILE_BYTES = 4 * 1000 * 1000 };

/* Its text, in UTF-8, as it was saved. The caller frees it. */
char *demo_read(const char *app, const char *path, GError **error);

/* `text` without a byte order mark, and with LF for CRLF. The caller frees it. */
char *demo_plain(const char *text);

/* Whole or not at all. */
bool demo_write(const char *app, const char *path, const char *text, GError **error);
