#include "modules/profile/owner.h"

#include "modules/profile/extent.h"

typedef struct {
    uint32_t count; /* of sources */
    int32_t largest;
    uint64_t largest_bytes;
} Holders;

static Holders find_holders(const Chunk *chunk, uint32_t start, uint32_t end)
{
    g_autofree uint64_t *totals = g_new0(uint64_t, chunk->sources->len + 1);
    chunk_count(chunk, start, end, totals);
    Holders holders = {.largest = CHUNK_UNMAPPED};
    for (guint i = 0; i < chunk->sources->len; i++) {
        holders.count += totals[i] > 0;
        if (totals[i] > holders.largest_bytes) {
            holders.largest = (int32_t)i;
            holders.largest_bytes = totals[i];
        }
    }
    return holders;
}

/* Its white space may still go with the source before it. */
int32_t owner_of_line(const Chunk *chunk, uint32_t line)
{
    const char *text = g_bytes_get_data(chunk->text, NULL);
    uint32_t start = chunk_byte_at(chunk, line, 0), end = chunk_byte_at(chunk, line + 1, 0);
    while (start < end && g_ascii_isspace(text[start]))
        start++;
    while (start < end && g_ascii_isspace(text[end - 1]))
        end--;
    Holders holders = find_holders(chunk, start, end);
    return holders.count > 1 ? SEVERAL_SOURCES : holders.largest;
}

/* A wrapper has no mapping of its own, so its start may lie in the last one of the module before it; and a minifier
 * puts bits of other modules into a function. So the source at the start must also hold most of the function. */
int32_t owner_of_function(const Chunk *chunk, uint32_t start)
{
    if (start >= chunk->size_bytes)
        return CHUNK_UNMAPPED;
    uint32_t end = (uint32_t)extent_of_function(g_bytes_get_data(chunk->text, NULL), chunk->size_bytes, start);
    Holders holders = find_holders(chunk, start, end);
    bool is_own = holders.largest_bytes * 2 > end - start &&
                  (holders.count == 1 || holders.largest == chunk_source_at(chunk, start));
    return is_own || holders.count == 0 ? holders.largest : SEVERAL_SOURCES;
}
