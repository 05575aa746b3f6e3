#include "proxy/mapping.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    uint8_t *start;
    size_t size_bytes;
} Mapping;

/* A response may hold any slice of a mapping, or a copy, so only its address can tell. */
G_LOCK_DEFINE_STATIC(mappings);
static GTree *mappings;

/* Those that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const Mapping *a = left, *b = right;
    uintptr_t a_start = (uintptr_t)a->start, b_start = (uintptr_t)b->start;
    return (a_start >= b_start + b->size_bytes) - (b_start >= a_start + a->size_bytes);
}

static void unmap(void *data)
{
    Mapping *mapping = data;
    G_LOCK(mappings);
    g_tree_remove(mappings, mapping);
    G_UNLOCK(mappings);
    munmap(mapping->start, mapping->size_bytes);
    g_free(mapping);
}

GBytes *mapping_new(int fd, uint64_t offset_bytes, size_t size_bytes, GError **error)
{
    uint8_t *start = mmap(NULL, size_bytes, PROT_READ, MAP_SHARED, fd, (off_t)offset_bytes);
    if (start == MAP_FAILED) {
        error_set(error, "cannot map a body of %.0f MB: %s; raise ulimit -v, or ask for fewer at once",
                  (double)size_bytes / 1e6, g_strerror(errno));
        return NULL;
    }
    Mapping *mapping = g_memdup2(&(Mapping){start, size_bytes}, sizeof(Mapping));
    G_LOCK(mappings);
    if (!mappings)
        mappings = g_tree_new(compare);
    g_tree_insert(mappings, mapping, mapping);
    G_UNLOCK(mappings);
    return g_bytes_new_with_free_func(start, size_bytes, unmap, mapping);
}

void mapping_release(const uint8_t *start, size_t size_bytes)
{
    G_LOCK(mappings);
    bool is_mapped = mappings && g_tree_lookup(mappings, &(Mapping){(uint8_t *)start, 1});
    G_UNLOCK(mappings);
    size_t lead_bytes = (uintptr_t)start % (size_t)getpagesize();
    if (is_mapped)
        madvise((uint8_t *)start - lead_bytes, lead_bytes + size_bytes, MADV_DONTNEED);
}
