#include "harness/trace/embed.h"

#include "base/url.h"
#include "modules/maps/link.h"

#include <string.h>

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *embed_list_scripts(const Trace *trace)
{
    GPtrArray *urls = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < trace->threads->len; i++) {
        const CallTree *calls = ((const TraceThread *)trace->threads->pdata[i])->calls;
        for (guint node = 0; calls && node < calls->nodes->len; node++) {
            char *url = (char *)tree_node(calls, node)->url;
            if (*url && g_hash_table_add(seen, url) && g_hash_table_add(listed, url))
                g_ptr_array_add(urls, g_strdup(url));
        }
    }
    g_ptr_array_sort(urls, by_text);
    return urls;
}

static Span span_of(GBytes *bytes)
{
    size_t size = g_bytes_get_size(bytes);
    return (Span){size ? g_bytes_get_data(bytes, NULL) : "", size};
}

/* A byte order mark, or a line that guards against XSSI, may stand before it. */
static json_t *parse_map(Span map)
{
    const char *start = memchr(map.start, '{', map.length);
    g_autofree char *text = start ? g_utf8_make_valid(start, map.start + map.length - start) : NULL;
    return text ? json_parse_from_script(text, 0, NULL) : NULL;
}

/* Takes `map`. DevTools knows a map by its URL, and an inline one by its script's. */
static json_t *map_entry(const char *url, const Chunk *chunk, json_t *map)
{
    Span link = map_link_find(span_of(chunk->text), chunk->kind).url;
    json_t *entry = json_pack("{so so}", "url", json_from_text(url), "sourceMap", map);
    if (map_link_is_inline(link))
        return entry;
    g_autofree char *reference =
        link.length ? g_strndup(link.start, link.length) : g_strdup_printf("%.*s.map", (int)strcspn(url, "?#"), url);
    g_autofree char *map_url = url_resolve(url, reference);
    json_object_set_new(entry, "sourceMapUrl", json_from_text(map_url ? map_url : reference));
    return entry;
}

static json_t *resource_entry(const char *url, const Chunk *chunk)
{
    Span text = span_of(chunk->text);
    g_autofree char *valid = g_utf8_make_valid(text.start, (gssize)text.length);
    return json_pack("{so ss ss}", "url", json_from_text(url), "mimeType", "text/javascript", "content", valid);
}

static void warn(json_t *warnings, const Chunk *chunk, const char *cause)
{
    g_autofree char *line = g_strdup_printf("the trace has no source map for %s: %s", chunk->name, cause);
    json_array_append_new(warnings, json_from_text(line));
}

void embed_maps(json_t *metadata, Catalog *catalog, const GPtrArray *urls, json_t *warnings)
{
    json_t *maps = json_array(), *resources = json_array();
    size_t room = EMBED_MAX_BYTES;
    for (guint i = 0; i < urls->len; i++) {
        Match match;
        const Chunk *chunk = catalog_by_url(catalog, urls->pdata[i], &match);
        if (match != MATCH_PATH || chunk->map_state == MAP_ABSENT)
            continue;
        g_autoptr(GBytes) text = chunk->map_state == MAP_USED ? catalog_map_text(catalog, chunk, NULL) : NULL;
        size_t size = text ? g_bytes_get_size(text) + chunk->size_bytes : 0;
        json_t *map = text && size <= room ? parse_map(span_of(text)) : NULL;
        if (!map) {
            const char *cause = size > room ? "there is no room for it; give --dist to view" : "it cannot be read";
            warn(warnings, chunk, chunk->map_problem ? chunk->map_problem : cause);
            continue;
        }
        room -= size;
        json_array_append_new(maps, map_entry(urls->pdata[i], chunk, map));
        json_array_append_new(resources, resource_entry(urls->pdata[i], chunk));
    }
    json_object_set_new(metadata, "sourceMaps", maps);
    json_object_set_new(metadata, "resources", resources);
}
