#include "proxy/pool.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>

typedef struct Block {
    size_t bytes; /* of `memory` */
    struct Block *next;
    max_align_t memory[];
} Block;

static Block *block_of(void *memory)
{
    return (Block *)memory - 1;
}

void *pool_take(Pool *pool, size_t bytes)
{
    size_t size = bytes / POOL_STEP_BYTES;
    Block *block = size < POOL_SIZES ? pool->spare[size] : NULL;
    if (block) {
        pool->spare[size] = block->next;
        ASAN_UNPOISON_MEMORY_REGION(block->memory, block->bytes);
        return block->memory;
    }
    bytes = (size + 1) * POOL_STEP_BYTES - 1;
    block = bytes < SIZE_MAX / 2 ? malloc(sizeof(Block) + bytes) : NULL;
    if (!block)
        return NULL;
    block->bytes = bytes;
    return block->memory;
}

void pool_give(Pool *pool, void *memory)
{
    if (!memory)
        return;
    Block *block = block_of(memory);
    size_t size = block->bytes / POOL_STEP_BYTES;
    if (size >= POOL_SIZES) {
        free(block);
        return;
    }
    block->next = pool->spare[size];
    pool->spare[size] = block;
    ASAN_POISON_MEMORY_REGION(block->memory, block->bytes);
}

void pool_clear(Pool *pool)
{
    for (size_t size = 0; size < POOL_SIZES; size++) {
        for (Block *block; (block = pool->spare[size]); free(block))
            pool->spare[size] = block->next;
    }
}

static void *take(size_t bytes, void *pool)
{
    return pool_take(pool, bytes);
}

static void give(void *memory, void *pool)
{
    pool_give(pool, memory);
}

static void *take_zeroed(size_t count, size_t bytes, void *pool)
{
    void *memory = __builtin_mul_overflow(count, bytes, &bytes) ? NULL : pool_take(pool, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

static void *resize(void *memory, size_t bytes, void *pool)
{
    void *moved = pool_take(pool, bytes);
    if (moved && memory) {
        memcpy(moved, memory, bytes < block_of(memory)->bytes ? bytes : block_of(memory)->bytes);
        pool_give(pool, memory);
    }
    return moved;
}

nghttp2_mem pool_allocator(Pool *pool)
{
    return (nghttp2_mem){pool, take, give, take_zeroed, resize};
}
