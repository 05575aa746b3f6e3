/* Memory for one HTTP/2 session. Each request takes and gives back a dozen small blocks, in bursts that overflow
 * malloc's own cache. The pool keeps freed ones for the next request, so it is as large as the busiest moment. */
#pragma once

#include <nghttp2/nghttp2.h>

enum { POOL_STEP_BYTES = 32, POOL_SIZES = 16 };

typedef struct {
    struct Block *spare[POOL_SIZES];
} Pool;

/* NULL if there is no memory. */
void *pool_take(Pool *pool, size_t bytes);
void pool_give(Pool *pool, void *memory);

/* Frees the spare blocks. */
void pool_clear(Pool *pool);

/* The pool as nghttp2's allocator. */
nghttp2_mem pool_allocator(Pool *pool);
