/* A large body piece by piece, in little memory. It is a short cut that checks no more than it must: the caller
 * compares the hash, and after any failure turns to archive_read_body, which says what is wrong. */
#pragma once

#include "archives/archive.h"

/* False stops the stream. The bytes are borrowed for the call. */
typedef bool BodySink(void *data, const uint8_t *bytes, size_t size);

/* Gives `sink` no more than `size_bytes`, and is true if that was all of the body. Any thread may call it. */
bool archive_stream_body(const Archive *archive, const char *hash, uint64_t size_bytes, BodySink *sink, void *data);
