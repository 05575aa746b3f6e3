#include "harness/graph/usage.h"

#include "base/budget.h"

#include <string.h>

typedef struct {
    double size_bytes, cold_bytes;
} Usage;

static GHashTable *usages_new(void)
{
    return g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
}

static void add(GHashTable *usages, const char *key, const json_t *row)
{
    Usage *usage = g_hash_table_lookup(usages, key);
    if (!usage)
        g_hash_table_insert(usages, g_strdup(key), usage = g_new0(Usage, 1));
    usage->size_bytes += json_number_at(row, "totalBytes", 0);
    usage->cold_bytes += json_number_at(row, "coldBytes", 0);
}

/* A map and a bundler name a file from different folders, so either name may be only the end of the other. A package
 * with maps of its own shows as files that the bundler never saw. */
void usage_apply(Startup *startup, const json_t *coverage)
{
    g_autoptr(GHashTable) names = usages_new(), ends = usages_new(), packages = usages_new();
    size_t index;
    const json_t *row;
    json_array_foreach(json_object_get(coverage, "modules"), index, row)
    {
        const char *source = json_text_at(row, "source"), *package = json_text_at(row, "package");
        if (!source || g_strcmp0(json_text_at(row, "timing"), "deferred") == 0)
            continue;
        g_autofree char *name = source_plain_name(source);
        add(names, name, row);
        if (package)
            add(packages, package, row);
        for (const char *slash = name; !package && (slash = strchr(slash, '/'));)
            add(ends, ++slash, row);
    }
    for (guint i = 0; i < startup->graph->modules->len; i++) {
        const Module *module = graph_module(startup->graph, i);
        g_autofree char *name = source_plain_name(module->name);
        const Usage *usage = g_hash_table_lookup(names, name);
        if (!usage)
            usage = module->package ? g_hash_table_lookup(packages, module->package) : g_hash_table_lookup(ends, name);
        for (const char *slash = name; !usage && !module->package && (slash = strchr(slash, '/'));)
            usage = g_hash_table_lookup(names, ++slash);
        Standing *standing = &startup->standings[i];
        if (usage && usage->size_bytes > 0)
            standing->run_bytes =
                (uint64_t)((double)standing->size_bytes * CLAMP(1 - usage->cold_bytes / usage->size_bytes, 0, 1));
    }
}
