/* WebSocket's permessage-deflate (RFC 7692), with its default parameters. The caller owns every result. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Both directions of one socket. */
typedef struct Deflate Deflate;

Deflate *deflate_new(void);
void deflate_free(Deflate *codec);

/* The end of a message, compressed ahead of time with no reference to what comes before it. */
GBytes *deflate_alone(const uint8_t *plain, size_t size);

/* The payload of a message of `head` and then, if it is not NULL, a result of deflate_alone. */
GBytes *deflate_pack(Deflate *codec, const uint8_t *head, size_t head_size, GBytes *packed_tail);

/* NULL if the payload is damaged or unpacks to more than `most_bytes`. */
GBytes *deflate_unpack(Deflate *codec, const uint8_t *packed, size_t size, size_t most_bytes);
