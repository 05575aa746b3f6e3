/* The bodies that this process has in its own memory, counted until the last response lets go of each. A client that
 * asks for many and reads none would otherwise decide how much that is. Any thread may call these. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { HEAP_MAX_BYTES = 1 << 30 };

uint64_t heap_held_bytes(void);

/* Takes `bytes`, and returns a reference to the same that is counted. */
GBytes *heap_count(GBytes *bytes);

/* Fails if a body of this size may not be made now, by HEAP_MAX_BYTES or by the system. Making it takes up to `copies`
 * times its size for a moment. */
bool heap_check(uint64_t size_bytes, guint copies, GError **error);
