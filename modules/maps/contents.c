#include "modules/maps/contents.h"

#include "base/json.h"
#include "modules/maps/positions.h"

struct Contents {
    GBytes *text;
    GArray *sources;     /* MapSource */
    GHashTable *decoded; /* from an index of those to its Decoded */
};

typedef struct {
    json_t *string;
    Positions *positions; /* NULL if there is no text */
} Decoded;

static void free_decoded(void *data)
{
    Decoded *decoded = data;
    positions_free(decoded->positions);
    json_decref(decoded->string);
    g_free(decoded);
}

Contents *contents_new(const SourceMap *map, GBytes *text)
{
    Contents contents = {g_bytes_ref(text), g_array_ref(map->sources),
                         g_hash_table_new_full(NULL, NULL, NULL, free_decoded)};
    return g_memdup2(&contents, sizeof contents);
}

void contents_free(Contents *contents)
{
    g_bytes_unref(contents->text);
    g_array_unref(contents->sources);
    g_hash_table_unref(contents->decoded);
    g_free(contents);
}

static Decoded *decode(const Contents *contents, const MapSource *source)
{
    Decoded *decoded = g_new0(Decoded, 1);
    const char *text = g_bytes_get_data(contents->text, NULL);
    decoded->string = map_read_string((Span){text + source->content_start, source->content_length});
    if (decoded->string)
        decoded->positions = positions_new(
            (Span){json_string_value(decoded->string), json_string_length(decoded->string)}, BREAKS_SCRIPT);
    return decoded;
}

const char *contents_at(Contents *contents, const ChunkOrigin *origin, Span *whole)
{
    Decoded *decoded = g_hash_table_lookup(contents->decoded, GINT_TO_POINTER(origin->map_source));
    if (!decoded) {
        decoded = decode(contents, &g_array_index(contents->sources, MapSource, origin->map_source));
        g_hash_table_insert(contents->decoded, GINT_TO_POINTER(origin->map_source), decoded);
    }
    const Positions *positions = decoded->positions;
    int64_t offset = positions ? positions_offset(positions, (uint32_t)origin->line, (uint32_t)origin->column) : -1;
    if (offset < 0)
        return NULL;
    *whole = positions->text;
    return whole->start + positions_byte(positions, (uint32_t)offset);
}
