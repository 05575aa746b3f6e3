#include "base/budget.h"

#include <sys/mman.h>
#include <time.h>

/* Less is not worth two system calls. */
enum { LEAST_ASKED_BYTES = 1 << 20 };

bool budget_has_memory(uint64_t size_bytes)
{
    if (size_bytes < LEAST_ASKED_BYTES)
        return true;
    void *trial = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, size_bytes) == 0;
}

Deadline deadline_in(double seconds)
{
    struct timespec spent;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
    return (Deadline){spent.tv_sec * G_USEC_PER_SEC + spent.tv_nsec / 1000 + (int64_t)(seconds * G_USEC_PER_SEC)};
}

bool deadline_has_passed(Deadline deadline)
{
    return deadline_in(0).thread_us > deadline.thread_us;
}

static uint64_t hash_seed(void)
{
    static gsize seed;
    if (g_once_init_enter(&seed))
        g_once_init_leave(&seed, (gsize)((uint64_t)g_random_int() << 32 | g_random_int() | 1));
    return seed;
}

static uint64_t stir(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

guint text_hash(const void *text)
{
    uint64_t hash = hash_seed();
    for (const uint8_t *at = text; *at; at++)
        hash = stir(hash, *at);
    return (guint)hash;
}

guint pair_hash(uint32_t first, uint32_t second)
{
    return (guint)stir(stir(hash_seed(), first), second);
}
