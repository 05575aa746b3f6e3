#include "modules/maps/chunk.h"

#include "base/log.h"
#include "base/url.h"
#include "modules/maps/contents.h"
#include "modules/maps/link.h"
#include "modules/maps/positions.h"
#include "modules/maps/runs.h"

enum { MAX_SHOWN_URL_BYTES = 200 };

const char *map_state_key(MapState state)
{
    static const char *const keys[] = {"used", "absent", "missing", "invalid", "other-build"};
    return keys[state];
}

static GBytes *read_map(const Chunk *chunk, Span url, const MapReader *reader, char **path, GError **error)
{
    if (map_link_is_inline(url))
        return map_link_decode(url, error);
    if (!reader) {
        error_put(error, "this file is not part of a local build");
        return NULL;
    }
    g_autofree char *text = url.length ? g_strndup(url.start, url.length) : NULL;
    GBytes *bytes = reader->read(reader->data, chunk->name, text, path, error);
    /* The URL may be that of a private server, while the build still has the file. */
    return bytes || !text ? bytes : reader->read(reader->data, chunk->name, NULL, path, NULL);
}

static MapState use_map(Chunk *chunk, const MapLink *link, const MapReader *reader, Sources *sources, GError **error)
{
    g_autofree char *path = NULL;
    g_autoptr(GBytes) bytes = read_map(chunk, link->url, reader, &path, error);
    if (!bytes)
        return map_link_is_inline(link->url) ? MAP_INVALID : link->url.length ? MAP_MISSING : MAP_ABSENT;
    g_autoptr(SourceMap) map = map_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
    if (!map)
        return MAP_INVALID;
    if (chunk->debug_id && map->debug_id && !g_str_equal(chunk->debug_id, map->debug_id)) {
        error_put(error, "it has another debug id");
        return MAP_OTHER_BUILD;
    }
    uint32_t code_end = (uint32_t)(link->code_end - chunk->positions->text.start);
    if (!runs_cut(chunk, code_end, map, path ? path : chunk->name, sources, error))
        return MAP_OTHER_BUILD;
    if (chunk->origins)
        chunk->contents = contents_new(map, bytes);
    if (!chunk->debug_id)
        chunk->debug_id = g_strdup(map->debug_id);
    return MAP_USED;
}

static char *describe(MapState state, Span url, const GError *cause)
{
    if (state == MAP_ABSENT)
        return g_strdup("it has no source map; build with source maps on (hidden ones will do)");
    if (state == MAP_INVALID)
        return g_strdup_printf("its source map is invalid: %s; build it again", cause->message);
    if (state == MAP_OTHER_BUILD)
        return g_strdup_printf("its source map is of another build: %s; build both again, and change neither after",
                               cause->message);
    g_autofree char *whole = g_strndup(url.start, MIN(url.length, MAX_SHOWN_URL_BYTES));
    g_autofree char *shown = url_for_message(whole);
    return g_strdup_printf("its source map %s cannot be read: %s; keep the maps in the build's folder", shown,
                           cause->message);
}

Chunk *chunk_new(const char *name, ChunkKind kind, GBytes *text, const MapReader *reader, Sources *sources)
{
    size_t size = g_bytes_get_size(text);
    Span span = {size ? g_bytes_get_data(text, NULL) : "", size};
    MapLink link = map_link_find(span, kind);
    Chunk *chunk = g_new(Chunk, 1);
    *chunk = (Chunk){
        .name = g_strdup(name),
        .kind = kind,
        .text = g_bytes_ref(text),
        .size_bytes = (uint32_t)size,
        .debug_id = link.debug_id.length ? g_ascii_strdown(link.debug_id.start, (gssize)link.debug_id.length) : NULL,
        .sources = g_array_new(FALSE, FALSE, sizeof(ChunkSource)),
        .runs = g_array_new(FALSE, FALSE, sizeof(ChunkRun)),
        .inline_map_bytes = map_link_is_inline(link.url) ? (uint32_t)link.url.length : 0,
        .positions = positions_new(span, kind == CHUNK_SCRIPT ? BREAKS_SCRIPT : BREAKS_STYLE),
    };
    chunk->size_units = chunk->positions->size_units;
    g_autoptr(GError) cause = NULL;
    chunk->map_state = use_map(chunk, &link, reader, sources, &cause);
    if (chunk->map_state != MAP_USED) {
        g_autofree char *problem = describe(chunk->map_state, link.url, cause);
        chunk->map_problem = log_printable(problem);
        runs_cut(chunk, 0, NULL, NULL, sources, NULL);
    }
    return chunk;
}

void chunk_free(Chunk *chunk)
{
    if (!chunk)
        return;
    g_free(chunk->name);
    g_bytes_unref(chunk->text);
    g_free(chunk->debug_id);
    g_free(chunk->map_problem);
    g_array_unref(chunk->sources);
    g_array_unref(chunk->runs);
    positions_free(chunk->positions);
    g_clear_pointer(&chunk->origins, g_array_unref);
    g_clear_pointer(&chunk->origin_names, g_ptr_array_unref);
    g_clear_pointer(&chunk->contents, contents_free);
    g_free(chunk);
}

uint32_t chunk_byte_at_offset(const Chunk *chunk, uint32_t offset_units)
{
    return positions_byte(chunk->positions, offset_units);
}

uint32_t chunk_byte_at(const Chunk *chunk, uint32_t line, uint32_t column_units)
{
    int64_t offset = positions_offset(chunk->positions, line, column_units);
    return offset < 0 ? chunk->size_bytes : positions_byte(chunk->positions, (uint32_t)offset);
}

/* The first run that ends after `byte`. */
static guint find_run(const Chunk *chunk, uint32_t byte)
{
    guint low = 0, high = chunk->runs->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(chunk->runs, ChunkRun, middle).end <= byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int32_t chunk_source_at(const Chunk *chunk, uint32_t byte)
{
    return byte < chunk->size_bytes ? g_array_index(chunk->runs, ChunkRun, find_run(chunk, byte)).source
                                    : CHUNK_UNMAPPED;
}

const ChunkOrigin *chunk_origin_in(const Chunk *chunk, uint32_t start, uint32_t end)
{
    guint count = chunk->origins ? chunk->origins->len : 0, low = 0, high = count;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(chunk->origins, ChunkOrigin, middle).byte < start)
            low = middle + 1;
        else
            high = middle;
    }
    const ChunkOrigin *origin = low < count ? &g_array_index(chunk->origins, ChunkOrigin, low) : NULL;
    return origin && origin->byte < end ? origin : NULL;
}

const char *chunk_original_at(const Chunk *chunk, const ChunkOrigin *origin, Span *whole)
{
    return contents_at(chunk->contents, origin, whole);
}

void chunk_count(const Chunk *chunk, uint32_t start, uint32_t end, uint64_t *totals)
{
    for (guint i = find_run(chunk, start); i < chunk->runs->len && start < end; i++) {
        const ChunkRun *run = &g_array_index(chunk->runs, ChunkRun, i);
        uint32_t stop = MIN(run->end, end);
        totals[run->source == CHUNK_UNMAPPED ? chunk->sources->len : (guint)run->source] += stop - start;
        start = stop;
    }
}
