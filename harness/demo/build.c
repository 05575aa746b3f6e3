#include "harness/demo/build.h"

#include "base/files.h"
#include "harness/demo/chunk.h"
#include "harness/demo/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define ENTRY "src/main.js"
#define NEW_DIST ".dist-new"

typedef struct {
    const char *app;
    GHashTable *modules; /* path to Module * */
    GHashTable *chunks;  /* the path of its facade to Linked *, which is NULL while it is being linked */
    GPtrArray *eager;    /* Module *: those of the entry's chunk */
    size_t bytes;        /* of the sources in all chunks */
    json_t *files, *manifest, *inputs, *outputs, *report;
} Build;

static void build_clear(Build *build)
{
    g_hash_table_unref(build->chunks);
    g_hash_table_unref(build->modules);
    g_ptr_array_unref(build->eager);
    json_t *all[] = {build->files, build->manifest, build->inputs, build->outputs, build->report};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        json_decref(all[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, build_clear)

static json_t *import_to_json(const char *path, bool is_dynamic)
{
    return json_pack("{ss ss}", "path", path, "kind", is_dynamic ? "dynamic-import" : "import-statement");
}

static Module *get_module(Build *build, const char *path, GError **error)
{
    Module *module = g_hash_table_lookup(build->modules, path);
    if (module)
        return module;
    if (g_hash_table_size(build->modules) == DEMO_MAX_MODULES) {
        error_set(error, "the app is past the limit of %d modules; use a real bundler", DEMO_MAX_MODULES);
        return NULL;
    }
    if (!(module = module_read(build->app, path, error)))
        return NULL;
    g_hash_table_insert(build->modules, module->path, module);
    json_t *imports = json_array();
    for (guint i = 0; i < module->lines->len; i++) {
        const Line *line = &g_array_index(module->lines, Line, i);
        if (line->import)
            json_array_append_new(imports, import_to_json(line->import, line->rest != NULL));
    }
    json_object_set_new(
        build->inputs, path,
        json_pack("{sI so ss}", "bytes", (json_int_t)strlen(module->text), "imports", imports, "format", "esm"));
    return module;
}

static bool refuse_cycle(const char *path, GError **error)
{
    return error_set(error, "%s is in a cycle of imports, which the demo's bundler cannot handle; break the cycle",
                     path);
}

/* Adds the module to `order` after all that it imports, unless it is there or in the entry's chunk. */
static Module *gather(Build *build, const char *path, GPtrArray *order, guint depth, GError **error)
{
    Module *module = get_module(build, path, error);
    if (!module || g_ptr_array_find(order, module, NULL) || g_ptr_array_find(build->eager, module, NULL))
        return module;
    if (depth > DEMO_MAX_MODULES && !refuse_cycle(path, error))
        return NULL;
    for (guint i = 0; i < module->lines->len; i++) {
        const Line *line = &g_array_index(module->lines, Line, i);
        if (!line->import || line->rest)
            break;
        const Module *imported = gather(build, line->import, order, depth + 1, error);
        if (!imported || !module_check_names(module, line, imported, error))
            return NULL;
    }
    if ((build->bytes += strlen(module->text)) > DEMO_MAX_BUILD_BYTES) {
        error_set(error, "the build is past the limit of %d MB; use a real bundler", DEMO_MAX_BUILD_BYTES / 1000000);
        return NULL;
    }
    g_ptr_array_add(order, module);
    return module;
}

static void add_json_file(const Build *build, const char *path, const json_t *json, size_t flags)
{
    g_autofree char *text = json_dumps(json, flags);
    json_object_set_new(build->files, path, json_string(text));
}

/* `lazy` has a key for each module that the chunk imports dynamically. */
static void describe(const Build *build, const char *facade, const Linked *chunk, json_t *lazy)
{
    bool is_entry = g_str_equal(facade, ENTRY);
    json_int_t bytes = (json_int_t)chunk->code->len;
    json_t *keys = json_array(), *imports = json_array(), *inputs = json_object(), *modules = json_array();
    for (void *each = json_object_iter(lazy); each; each = json_object_iter_next(lazy, each)) {
        const Linked *other = g_hash_table_lookup(build->chunks, json_object_iter_key(each));
        g_autofree char *path = g_strconcat("dist/", other->path, NULL);
        json_array_append_new(keys, json_string(json_object_iter_key(each)));
        json_array_append_new(imports, import_to_json(path, true));
    }
    json_t *sizes = chunk->module_bytes;
    for (void *each = json_object_iter(sizes); each; each = json_object_iter_next(sizes, each)) {
        json_object_set_new(inputs, json_object_iter_key(each),
                            json_pack("{sO}", "bytesInOutput", json_object_iter_value(each)));
        json_array_append_new(modules, json_string(json_object_iter_key(each)));
    }
    g_autofree char *output = g_strconcat("dist/", chunk->path, NULL), *map = g_strconcat(chunk->path, ".map", NULL);
    json_object_set_new(build->manifest, facade,
                        json_pack("{ss ss sb so}", "file", chunk->path, "src", facade,
                                  is_entry ? "isEntry" : "isDynamicEntry", true, "dynamicImports", keys));
    json_object_set_new(
        build->outputs, output,
        json_pack("{so ss so sI}", "imports", imports, "entryPoint", facade, "inputs", inputs, "bytes", bytes));
    json_array_insert_new(
        build->report, is_entry ? 0 : json_array_size(build->report),
        json_pack("{ss sI sb so}", "file", chunk->path, "bytes", bytes, "isEntry", is_entry, "modules", modules));
    json_object_set_new(build->files, chunk->path, json_string(chunk->code->str));
    add_json_file(build, map, chunk->map, JSON_COMPACT);
}

/* A chunk's hash covers the names of those that it imports, so they come first. */
static const Linked *link_chunk(Build *build, const char *path, GError **error)
{
    void *known;
    if (g_hash_table_lookup_extended(build->chunks, path, NULL, &known))
        return known || refuse_cycle(path, error) ? known : NULL;
    g_autoptr(GPtrArray) order = build->eager->len ? g_ptr_array_new() : g_ptr_array_ref(build->eager);
    const Module *facade = gather(build, path, order, 0, error);
    if (!facade)
        return NULL;
    g_hash_table_insert(build->chunks, facade->path, NULL);
    g_autoptr(json_t) lazy = json_object();
    for (guint i = 0; i < order->len; i++) {
        const GArray *lines = ((const Module *)order->pdata[i])->lines;
        for (guint j = 0; j < lines->len; j++) {
            const Line *line = &g_array_index(lines, Line, j);
            if (line->rest && !link_chunk(build, line->import, error))
                return NULL;
            if (line->rest)
                json_object_set_new(lazy, line->import, json_true());
        }
    }
    Linked *chunk = linked_new(facade, order, build->chunks);
    g_hash_table_insert(build->chunks, facade->path, chunk);
    describe(build, path, chunk, lazy);
    return chunk;
}

static bool add_page(const Build *build, const Linked *entry, GError **error)
{
    g_autofree char *saved = demo_read(build->app, "index.html", error), *plain = saved ? demo_plain(saved) : NULL;
    g_autofree char *url = g_strconcat("/", entry->path, NULL);
    g_autoptr(GString) page = g_string_new(plain);
    if (!plain)
        return false;
    const char *name = strstr(plain, "./" ENTRY);
    if (!name)
        return error_set(error, "index.html does not load ./" ENTRY
                                ", the only entry that the demo's bundler knows; put its script back");
    g_string_replace(page, "./" ENTRY, url, 1);
    json_object_set_new(build->files, "index.html", json_string(page->str));
    return true;
}

static bool write_all(const Build *build, GError **error)
{
    g_autofree char *fresh = g_build_filename(build->app, NEW_DIST, NULL);
    g_autofree char *dist = g_build_filename(build->app, "dist", NULL);
    files_remove_tree(fresh);
    for (void *each = json_object_iter(build->files); each; each = json_object_iter_next(build->files, each))
        if (!demo_write(fresh, json_object_iter_key(each), json_string_value(json_object_iter_value(each)), error))
            return false;
    if (!files_remove_tree(dist) || rename(fresh, dist) != 0)
        return error_set(error, "cannot replace %s: %s; remove it, and build again", dist, g_strerror(errno));
    g_autoptr(json_t) graph = json_pack("{sO sO}", "inputs", build->inputs, "outputs", build->outputs);
    g_autofree char *text = json_dumps(graph, JSON_INDENT(2));
    return demo_write(build->app, "meta.json", text, error);
}

json_t *demo_build(const char *app, GError **error)
{
    g_auto(Build) build = {.app = app,
                           .modules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)module_free),
                           .chunks = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)linked_free),
                           .eager = g_ptr_array_new(),
                           .files = json_object(),
                           .manifest = json_object(),
                           .inputs = json_object(),
                           .outputs = json_object(),
                           .report = json_array()};
    const Linked *entry = link_chunk(&build, ENTRY, error);
    if (!entry || !add_page(&build, entry, error))
        return NULL;
    add_json_file(&build, ".vite/manifest.json", build.manifest, JSON_INDENT(2));
    if (!write_all(&build, error))
        return NULL;
    double total = 0;
    for (size_t i = 0; i < json_array_size(build.report); i++)
        total += json_number_at(json_array_get(build.report, i), "bytes", 0);
    return json_pack("{ss sI so sO}", "entry", entry->path, "entryBytes", (json_int_t)entry->code->len, "totalBytes",
                     json_from_number(total), "chunks", build.report);
}
