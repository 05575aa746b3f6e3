/* Two sections: a script or style sheet, and the source map beside it. Whatever they are, the runs tile the text. */
#include "modules/maps/chunk.h"
#include "support/fuzz.h"

static GBytes *read_given(void *map, const char *name, const char *url G_GNUC_UNUSED, char **path,
                          GError **error G_GNUC_UNUSED)
{
    *path = g_strconcat(name, ".map", NULL);
    return g_bytes_ref(map);
}

static void check_tiling(const Chunk *chunk)
{
    uint32_t done = 0;
    for (guint i = 0; i < chunk->runs->len; i++) {
        const ChunkRun *run = &g_array_index(chunk->runs, ChunkRun, i);
        REQUIRE(run->start == done && run->end > done && (i == 0 || run->source != run[-1].source));
        done = run->end;
    }
    REQUIRE(done == chunk->size_bytes);
    g_autofree uint64_t *totals = g_new0(uint64_t, chunk->sources->len + 1);
    chunk_count(chunk, 0, done, totals);
    for (guint i = 0; i < chunk->sources->len; i++) {
        const ChunkSource *part = &g_array_index(chunk->sources, ChunkSource, i);
        REQUIRE(part->size_bytes && part->size_bytes == totals[i]);
        REQUIRE(*part->source->name && g_utf8_validate(part->source->name, -1, NULL));
    }
    REQUIRE(totals[chunk->sources->len] == chunk->unmapped_bytes && chunk->inline_map_bytes <= chunk->unmapped_bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FuzzInput input = {data, size};
    g_autoptr(GBytes) text = fuzz_take_bytes(&input);
    g_autoptr(GBytes) map = fuzz_take_bytes(&input);
    g_autoptr(Sources) sources = sources_new();
    for (ChunkKind kind = CHUNK_SCRIPT; kind <= CHUNK_STYLE; kind++) {
        g_autoptr(Chunk) chunk = chunk_new("js/x", kind, text, &(MapReader){read_given, map}, sources);
        REQUIRE((chunk->map_state == MAP_USED) == !chunk->map_problem);
        check_tiling(chunk);
        for (uint32_t offset = 0; offset < chunk->size_units; offset++)
            REQUIRE(chunk_byte_at_offset(chunk, offset) <= chunk_byte_at_offset(chunk, offset + 1));
    }
    return 0;
}
