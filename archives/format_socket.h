/* The JSON of a WebSocket. Private to this layer. */
#pragma once

#include "archives/socket.h"

json_t *format_write_socket(const Socket *socket);

/* An ItemReader that adds to an Archive. */
bool format_read_socket(const json_t *item, void *archive, GError **error);
