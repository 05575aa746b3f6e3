#include "proxy/heap.h"

#include "base/budget.h"

#include <stdatomic.h>

/* Not in a store, which a body may outlive. */
static _Atomic uint64_t held_bytes;

uint64_t heap_held_bytes(void)
{
    return held_bytes;
}

static void let_go(void *bytes)
{
    held_bytes -= g_bytes_get_size(bytes);
    g_bytes_unref(bytes);
}

GBytes *heap_count(GBytes *bytes)
{
    held_bytes += g_bytes_get_size(bytes);
    return g_bytes_new_with_free_func(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), let_go, bytes);
}

bool heap_check(uint64_t size_bytes, guint copies, GError **error)
{
    if (held_bytes + size_bytes <= HEAP_MAX_BYTES && budget_has_memory(size_bytes * copies))
        return true;
    return error_set(error,
                     "an answer of %.0f MB does not fit in memory beside the %.0f MB that are being sent; drop it with "
                     "`reprise edit`, or ask for fewer at once",
                     (double)size_bytes / 1e6, (double)held_bytes / 1e6);
}
