#include "harness/view/scripts.h"

#include "base/budget.h"
#include "base/files.h"
#include "base/outline.h"
#include "base/url.h"
#include "harness/lab/catalog.h"
#include "modules/profile/calls.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_DISK_BYTES = 512 * 1000 * 1000 }; /* of all scripts and maps together */

struct ViewScripts {
    Catalog *catalog;
    Sources *sources;
    GHashTable *texts, *maps; /* what the trace holds, by the script's URL */
    GHashTable *chunks;       /* by URL or real path */
    GPtrArray *names;
    size_t disk_bytes;
    bool is_package; /* the build is an installed one */
};

/* Empty if the object has no such member. */
static Span member_of(Span object, const char *key)
{
    Span rest = outline_inside(object, '{');
    Outlined member;
    while (outline_member(&rest, &member) == OUTLINE_VALUE)
        if (span_is(member.key, key))
            return member.text;
    return (Span){0};
}

/* From the `url` of each item of a list in the metadata to the Span of its member `key`. */
static GHashTable *index_by_url(const Trace *trace, const char *list, const char *key)
{
    GHashTable *table = g_hash_table_new_full(text_hash, g_str_equal, g_free, g_free);
    Span metadata = {0};
    if (trace && trace->metadata)
        metadata.start = g_bytes_get_data(trace->metadata, &metadata.length);
    Span rest = outline_inside(member_of(metadata, list), '[');
    Outlined item;
    while (outline_item(&rest, &item) == OUTLINE_VALUE) {
        g_autoptr(json_t) url = map_read_string(member_of(item.text, "url"));
        Span value = member_of(item.text, key);
        if (url && value.length)
            g_hash_table_insert(table, g_strdup(json_string_value(url)), g_memdup2(&value, sizeof value));
    }
    return table;
}

ViewScripts *view_scripts_new(const Trace *trace, const char *dist, GError **error)
{
    Catalog *catalog = catalog_open(dist, NULL, error);
    if (!catalog)
        return NULL;
    ViewScripts *scripts = g_new(ViewScripts, 1);
    *scripts = (ViewScripts){
        .catalog = catalog,
        .is_package = dist && strstr(dist, "node_modules/"),
        .sources = sources_new(),
        .texts = index_by_url(trace, "resources", "content"),
        .maps = index_by_url(trace, "sourceMaps", "sourceMap"),
        .chunks = g_hash_table_new_full(text_hash, g_str_equal, g_free, (GDestroyNotify)chunk_free),
        .names = g_ptr_array_new_with_free_func(g_free),
    };
    catalog_keep_origins(catalog);
    sources_keep_origins(scripts->sources);
    return scripts;
}

void view_scripts_free(ViewScripts *scripts)
{
    g_hash_table_unref(scripts->chunks);
    g_hash_table_unref(scripts->texts);
    g_hash_table_unref(scripts->maps);
    g_ptr_array_unref(scripts->names);
    sources_free(scripts->sources);
    catalog_free(scripts->catalog);
    g_free(scripts);
}

static GBytes *read_held_map(void *map, const char *chunk_name, const char *url G_GNUC_UNUSED, char **path,
                             GError **error)
{
    const Span *text = map;
    if (!text) {
        error_put(error, "the trace does not hold it");
        return NULL;
    }
    *path = g_strdup(chunk_name);
    return g_bytes_new_static(text->start, text->length);
}

static const Chunk *find_held(ViewScripts *scripts, const char *url, const char *path)
{
    const Span *held = g_hash_table_lookup(scripts->texts, url);
    g_autoptr(json_t) content = held && held->length <= CHUNK_MAX_BYTES / 3 ? map_read_string(*held) : NULL;
    if (!content)
        return NULL;
    g_autoptr(GBytes) text = g_bytes_new(json_string_value(content), json_string_length(content));
    MapReader reader = {read_held_map, g_hash_table_lookup(scripts->maps, url)};
    Chunk *chunk = chunk_new(path ? path : url, CHUNK_SCRIPT, text, &reader, scripts->sources);
    g_hash_table_insert(scripts->chunks, g_strconcat("held ", url, NULL), chunk);
    return chunk;
}

static GBytes *read_inside(ViewScripts *scripts, const char *folder, const char *path, GError **error)
{
    int fd = files_open_inside(folder, path, error);
    if (fd < 0)
        return NULL;
    struct stat status;
    bool fits = fstat(fd, &status) == 0 && (size_t)status.st_size <= MAX_DISK_BYTES - scripts->disk_bytes;
    g_autoptr(GMappedFile) file = fits ? g_mapped_file_new_from_fd(fd, FALSE, error) : NULL;
    close(fd);
    if (!fits)
        error_put(error, "the scripts and maps have more than %d MB, which is the limit", MAX_DISK_BYTES / 1000000);
    if (!file)
        return NULL;
    scripts->disk_bytes += (size_t)status.st_size;
    /* A copy, as a build that is still running may cut the file short. */
    return g_bytes_new(g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
}

static GBytes *read_map_beside(void *scripts, const char *script, const char *url, char **path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(script), *base = g_path_get_basename(script);
    g_autofree char *name = url ? g_uri_unescape_segment(url, url + strcspn(url, "?#"), NULL) : NULL;
    if (!name)
        name = g_strconcat(base, ".map", NULL);
    GBytes *map = read_inside(scripts, folder, name, error);
    *path = map ? g_build_filename(folder, name, NULL) : NULL;
    return map;
}

static bool is_named_as_script(const char *path)
{
    return g_str_has_suffix(path, ".js") || g_str_has_suffix(path, ".mjs") || g_str_has_suffix(path, ".cjs");
}

static const Chunk *find_on_disk(ViewScripts *scripts, const char *path)
{
    g_autofree char *real = is_named_as_script(path) ? realpath(path, NULL) : NULL;
    if (!real || !is_named_as_script(real))
        return NULL;
    Chunk *chunk = g_hash_table_lookup(scripts->chunks, real);
    g_autofree char *folder = g_path_get_dirname(real), *base = g_path_get_basename(real);
    g_autoptr(GBytes) text = chunk ? NULL : read_inside(scripts, folder, base, NULL);
    if (!text)
        return chunk;
    chunk = chunk_new(real, CHUNK_SCRIPT, text, &(MapReader){read_map_beside, scripts}, scripts->sources);
    g_hash_table_insert(scripts->chunks, g_steal_pointer(&real), chunk);
    return chunk;
}

/* NULL unless it names a file on this machine. */
static char *local_path(const char *url)
{
    if (g_str_has_prefix(url, "file:///"))
        return g_uri_unescape_segment(url + strlen("file://"), url + strcspn(url, "?#"), NULL);
    return *url == '/' ? g_strdup(url) : NULL;
}

/* Decoded, and with a slash before each part. */
static char *any_path(const char *url)
{
    g_autoptr(GUri) uri = url_parse(url);
    if (uri)
        return g_uri_unescape_string(g_uri_get_path(uri), NULL);
    char *local = local_path(url);
    return local ? local : g_strdelimit(g_strconcat("/", url, NULL), "\\", '/');
}

static char *name_of(const char *url)
{
    /* A data: URL holds the script's text, and a blob: differs in each load. */
    if (g_str_has_prefix(url, "data:") || g_str_has_prefix(url, "blob:"))
        return g_strndup(url, strlen("data:"));
    char *local = local_path(url);
    return local ? local : strstr(url, "://") ? url_for_message(url) : g_strdup(url);
}

static bool is_of_use(const Chunk *chunk)
{
    return chunk && chunk->map_state == MAP_USED;
}

Script view_scripts_find(void *data, const char *url)
{
    ViewScripts *scripts = data;
    char *name = name_of(url);
    g_ptr_array_add(scripts->names, name);
    if (g_str_has_prefix(url, "node:") || g_str_has_prefix(url, "wasm:") || g_str_has_prefix(url, CALLS_PROBE_SCHEME) ||
        g_str_has_prefix(url, "chrome-extension:"))
        return (Script){name, NULL, WORK_EXTERNAL};
    if (g_str_equal(name, "data:") || g_str_equal(name, "blob:"))
        return (Script){name, NULL, WORK_INLINE};
    g_autofree char *path = any_path(url), *local = local_path(url);
    const Chunk *chunk = find_held(scripts, url, path);
    const Chunk *built = path && !is_of_use(chunk) ? catalog_by_path_end(scripts->catalog, path) : NULL;
    /* A package's index.js is not the build's. */
    if (built && local && strstr(local, "/node_modules/") && !scripts->is_package &&
        !strstr(built->name, "node_modules/"))
        built = NULL;
    /* The text that ran is known, so another will not do. */
    if (built && (!chunk || g_bytes_equal(chunk->text, built->text)))
        chunk = built;
    return (Script){name, chunk || !local ? chunk : find_on_disk(scripts, local), WORK_NO_MAP};
}
