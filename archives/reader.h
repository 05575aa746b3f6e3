/* The files of an archive, read without trust. Private to this layer. */
#pragma once

#include "archives/archive.h"

/* The bytes of a regular file that is no symbolic link. An error is only the cause, such as "it is missing". */
GBytes *reader_load_file(const char *folder, const char *name, size_t most_bytes, GError **error);

/* The same for a file that holds a JSON object, as archives/pieces.h gives it. The caller frees `file` after it. */
json_t *reader_load_json(const char *folder, const char *name, GBytes **file, GError **error);

/* A body as it is stored, once it is checked. The caller owns that and `decoded`. */
GBytes *reader_stored_body(const Archive *archive, const char *hash, GBytes **decoded, GError **error);

/* A text that differs once another archive is in `folder`. The caller frees it. */
char *reader_identity(const char *folder);

/* The hashes (char *, borrowed) of the bodies that `archive` names now, each once, in the order of its entries. */
GPtrArray *reader_named_bodies(const Archive *archive);
