#include "proxy/bundles.h"

#include <string.h>

struct Bundles {
    const Dist *dist;
    bool knows_build;
    GHashTable *recorded;    /* URL without its query, to Entry */
    GHashTable *local_files; /* the DistFiles that the dist's HTML loads */
    GHashTable *stems;       /* the unhashed names, without folders, that the dist's HTML loads */
    GHashTable *stale_names;
};

static char *without_query(const char *url)
{
    return g_strndup(url, strcspn(url, "?#"));
}

static char *file_name(const char *url)
{
    g_autofree char *bare = without_query(url);
    return g_path_get_basename(bare);
}

char *bundles_resolve(const char *base_url, const char *reference)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(reference));
    char *url = g_uri_resolve_relative(base_url, trimmed, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    return url ? url : g_steal_pointer(&trimmed);
}

const DistFile *bundles_file(const Bundles *bundles, const char *url)
{
    Place place;
    dist_locate_url(bundles->dist, url, &place);
    return place.file;
}

static void add_local_load(Bundles *bundles, const char *base_url, const char *reference)
{
    g_autofree char *url = bundles_resolve(base_url, reference);
    g_autofree char *name = file_name(url);
    g_hash_table_add(bundles->stems, dist_unhashed(name));
    g_hash_table_add(bundles->local_files, (DistFile *)bundles_file(bundles, url));
}

Bundles *bundles_new(const Archive *archive, const Dist *dist, const Html *local, const char *page_url)
{
    Bundles *bundles = g_new0(Bundles, 1);
    bundles->dist = dist;
    bundles->recorded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bundles->local_files = g_hash_table_new(NULL, NULL);
    bundles->stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bundles->stale_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *base_url = html_base_url(local, page_url);
    for (guint i = 0; i < local->nodes->len; i++) {
        const HtmlAttribute *load = html_load(local->nodes->pdata[i]);
        if (load)
            add_local_load(bundles, base_url, load->value);
    }
    for (guint i = 0; i < archive->entries->len; i++) {
        Entry *entry = archive->entries->pdata[i];
        bundles->knows_build |= entry->build_path && !entry->is_page;
        if (entry->body)
            g_hash_table_insert(bundles->recorded, without_query(entry->url), entry);
    }
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        g_autofree char *name = file_name(entry->url);
        if (mime_of_path(name)->kind <= KIND_STYLE && bundles_is_of_build(bundles, entry->url) &&
            !bundles_file(bundles, entry->url))
            g_hash_table_add(bundles->stale_names, g_steal_pointer(&name));
    }
    return bundles;
}

void bundles_free(Bundles *bundles)
{
    g_hash_table_unref(bundles->recorded);
    g_hash_table_unref(bundles->local_files);
    g_hash_table_unref(bundles->stems);
    g_hash_table_unref(bundles->stale_names);
    g_free(bundles);
}

bool bundles_is_of_build(const Bundles *bundles, const char *url)
{
    Place place;
    dist_locate_url(bundles->dist, url, &place);
    if (place.file)
        return true;
    g_autofree char *bare = without_query(url);
    const Entry *entry = g_hash_table_lookup(bundles->recorded, bare);
    if (entry && entry->build_path)
        return true;

    g_autofree char *name = file_name(url);
    g_autofree char *stem = dist_unhashed(name);
    bool is_hashed = !g_str_equal(name, stem);
    /* A newer version of it is among the dist's own tags, even if the named build was not quite the deployed one. */
    if (is_hashed && g_hash_table_contains(bundles->stems, stem))
        return true;
    if (!place.mount || (entry && bundles->knows_build))
        return false;
    /* A mount at the root also covers what the host adds, such as /cdn-cgi/, and the site's own media. */
    g_autofree char *folder = g_path_get_dirname(place.path);
    return g_hash_table_contains(bundles->dist->folders, folder) ||
           (mime_of_path(name)->kind <= KIND_STYLE && (is_hashed || !g_str_equal(place.mount->prefix, "/")));
}

static const DistFile *sole_namesake(const Bundles *bundles, const char *path)
{
    g_autofree char *stem = dist_unhashed(path);
    const GPtrArray *namesakes = g_hash_table_lookup(bundles->dist->by_stem, stem);
    const DistFile *found = NULL;
    for (guint i = 0; namesakes && i < namesakes->len; i++) {
        if (namesakes->len > 1 && !g_hash_table_contains(bundles->local_files, namesakes->pdata[i]))
            continue;
        if (found)
            return NULL;
        found = namesakes->pdata[i];
    }
    return found;
}

char *bundles_successor(const Bundles *bundles, const char *url)
{
    Place place;
    dist_locate_url(bundles->dist, url, &place);
    if (place.file)
        return g_strdup(url);
    const DistFile *file = place.mount ? sole_namesake(bundles, place.path) : NULL;
    if (!file)
        return NULL;
    g_autofree char *escaped = g_uri_escape_string(file->path, "/@+,=$", false);
    g_autofree char *path = g_strconcat(place.mount->prefix, escaped, NULL);
    return bundles_resolve(url, path);
}

const char *bundles_find_stale(const Bundles *bundles, const char *text, size_t size)
{
    g_autoptr(GString) word = g_string_new(NULL);
    for (size_t i = 0; i <= size; i++) {
        if (i < size && text[i] && (g_ascii_isalnum(text[i]) || strchr("-_.~", text[i]))) {
            g_string_append_c(word, text[i]);
            continue;
        }
        const char *name = word->len ? g_hash_table_lookup(bundles->stale_names, word->str) : NULL;
        if (name)
            return name;
        g_string_truncate(word, 0);
    }
    return NULL;
}
