/* Parts of a file as bytes that take memory only while they are being read. Any thread may call these. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* `offset_bytes` is that of a page. The result may outlive `fd`. */
GBytes *mapping_new(int fd, uint64_t offset_bytes, size_t size_bytes, GError **error);

/* Gives back the memory of these bytes if they lie in a mapping, which the caller holds; they can still be read. Does
 * nothing to any others. */
void mapping_release(const uint8_t *start, size_t size_bytes);
