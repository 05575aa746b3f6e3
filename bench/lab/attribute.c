/* attribute SCRIPT prints the bytes of each of its sources, by SCRIPT.map: what `reprise coverage` does with a chunk,
 * without the browser. */
#include "modules/maps/chunk.h"

#include <stdio.h>

static GBytes *read_file(const char *path, GError **error)
{
    char *text;
    size_t size;
    return g_file_get_contents(path, &text, &size, error) ? g_bytes_new_take(text, size) : NULL;
}

static GBytes *read_beside(void *data G_GNUC_UNUSED, const char *name, const char *url G_GNUC_UNUSED, char **path,
                           GError **error)
{
    *path = g_strconcat(name, ".map", NULL);
    return read_file(*path, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GBytes) text = argc == 2 ? read_file(argv[1], NULL) : NULL;
    if (!text) {
        fputs("usage: attribute SCRIPT\n", stderr);
        return 2;
    }
    g_autoptr(Sources) sources = sources_new();
    g_autoptr(Chunk) chunk = chunk_new(argv[1], CHUNK_SCRIPT, text, &(MapReader){read_beside, NULL}, sources);
    if (chunk->map_problem) {
        fprintf(stderr, "%s: %s\n", argv[1], chunk->map_problem);
        return 1;
    }
    for (guint i = 0; i < chunk->sources->len; i++) {
        const ChunkSource *part = &g_array_index(chunk->sources, ChunkSource, i);
        printf("%u\t%s\n", part->size_bytes, part->source->name);
    }
    printf("%u\t(unmapped)\n", chunk->unmapped_bytes);
    return 0;
}
