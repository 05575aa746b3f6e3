#include "modules/graph/sizes.h"

#include "base/budget.h"

#include <string.h>

/* Bytes of the file, and the parts that they are shared among. */
typedef struct {
    double size_bytes, weight, length_bytes;
    guint part_count;
} Pool;

static Pool *pool_at(GHashTable *pools, const char *key)
{
    Pool *pool = g_hash_table_lookup(pools, key);
    if (!pool)
        g_hash_table_insert(pools, g_strdup(key), pool = g_new0(Pool, 1));
    return pool;
}

static void join(Pool *pool, const Part *part)
{
    pool->weight += (double)part->weight;
    pool->length_bytes += (double)part->length_bytes;
    pool->part_count++;
}

static uint64_t share(const Pool *pool, const Part *part)
{
    return pool->weight > 0 ? (uint64_t)(pool->size_bytes * (double)part->weight / pool->weight) : 0;
}

/* A map names a file from the dist's folder, so it may have more of its path than the bundler gave. */
static Pool *find_file(GHashTable *files, const SourceFile *source)
{
    g_autofree char *name = source_plain_name(source->name);
    Pool *pool = g_hash_table_lookup(files, name);
    for (const char *slash = name; !pool && !source->package && (slash = strchr(slash, '/'));)
        pool = g_hash_table_lookup(files, ++slash);
    return pool;
}

/* A module with no mappings, such as JSON, reads as more of the one before it. So when the unmapped bytes are too few
 * for such modules, they take what others have beyond their length before minifying. */
static void settle_rest(Pool *rest, GHashTable *files)
{
    g_autoptr(GList) pools = g_hash_table_get_values(files);
    double excess_bytes = 0;
    for (const GList *item = pools; item; item = item->next) {
        const Pool *pool = item->data;
        excess_bytes += MAX(0, pool->size_bytes - pool->length_bytes);
    }
    double taken_bytes = CLAMP(rest->weight - rest->size_bytes, 0, excess_bytes);
    for (const GList *item = pools; item && taken_bytes > 0; item = item->next) {
        Pool *pool = item->data;
        pool->size_bytes -= MAX(0, pool->size_bytes - pool->length_bytes) * taken_bytes / excess_bytes;
    }
    rest->size_bytes = MIN(rest->size_bytes + taken_bytes, rest->length_bytes);
}

static void measure_by_map(const Graph *graph, Output *output, const Chunk *chunk)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) packages = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    g_autofree Pool **pools = g_new0(Pool *, output->parts->len + 1);
    Part *parts = (Part *)output->parts->data;
    for (guint i = 0; i < output->parts->len; i++) {
        g_autofree char *name = source_plain_name(graph_module(graph, parts[i].module)->name);
        join(pools[i] = pool_at(files, name), &parts[i]);
    }
    /* A package with maps of its own shows as its original files, which the bundler never saw. */
    Pool rest = {.size_bytes = chunk->unmapped_bytes - chunk->inline_map_bytes};
    for (guint i = 0; i < chunk->sources->len; i++) {
        const ChunkSource *mapped = &g_array_index(chunk->sources, ChunkSource, i);
        const SourceFile *source = mapped->source;
        Pool *pool = find_file(files, source);
        if (pool || source->package || !source->is_runtime)
            (pool              ? pool
             : source->package ? pool_at(packages, source->package)
                               : &rest)
                ->size_bytes += mapped->size_bytes;
    }
    for (guint i = 0; i < output->parts->len; i++) {
        const char *package = graph_module(graph, parts[i].module)->package;
        if (pools[i]->size_bytes > 0)
            continue;
        Pool *pool = package ? g_hash_table_lookup(packages, package) : NULL;
        join(pools[i] = pool ? pool : &rest, &parts[i]);
    }
    settle_rest(&rest, files);
    for (guint i = 0; i < output->parts->len; i++) {
        parts[i].size_bytes = share(pools[i], &parts[i]);
        parts[i].is_estimate = pools[i] == &rest || pools[i]->part_count > 1;
    }
}

void sizes_measure(const Graph *graph, Output *output, const Chunk *chunk)
{
    bool is_exact = graph->format == GRAPH_ESBUILD;
    if (!is_exact && chunk && chunk->map_state == MAP_USED) {
        measure_by_map(graph, output, chunk);
        return;
    }
    Pool file = {.size_bytes = (double)(chunk ? chunk->size_bytes - chunk->inline_map_bytes : output->size_bytes)};
    Part *parts = (Part *)output->parts->data;
    for (guint i = 0; i < output->parts->len; i++)
        join(&file, &parts[i]);
    file.size_bytes = MIN(file.size_bytes, file.length_bytes);
    for (guint i = 0; i < output->parts->len; i++) {
        parts[i].size_bytes = is_exact && file.weight <= file.size_bytes ? parts[i].weight : share(&file, &parts[i]);
        parts[i].is_estimate = !is_exact && file.part_count > 1;
    }
}
