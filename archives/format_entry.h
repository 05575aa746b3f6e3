/* The JSON of an entry, and of the parts that a WebSocket has too. Private to this layer. */
#pragma once

#include "archives/archive.h"

json_t *format_write_entry(const Entry *entry);
json_t *format_write_headers(const GArray *headers);

/* Adds the member "echoes" if there are any. */
void format_write_echoes(json_t *object, GArray *echoes);

/* An ItemReader that adds to an Archive. */
bool format_read_entry(const json_t *item, void *archive, GError **error);

/* These read the member "headers" or "echoes" of `object`. */
bool format_read_headers(const json_t *object, GArray *headers, GError **error);
bool format_read_echoes(const json_t *object, uint64_t body_bytes, GArray *echoes, GError **error);
