#include "harness/lab/catalog.h"

#include "base/budget.h"
#include "base/url.h"
#include "modules/maps/link.h"
#include "proxy/dist.h"

#include <string.h>

struct Catalog {
    Dist *dist; /* or NULL */
    const Archive *archive;
    Sources *sources;
    GHashTable *chunks;      /* a key for each text, to its Chunk * */
    GHashTable *recorded;    /* a URL, with and without its query, to an Entry * of code */
    GHashTable *by_debug_id; /* to a DistFile *; NULL until it is needed */
};

const char *match_key(Match match)
{
    static const char *const keys[] = {"none", "path", "recorded", "sha256", "debug-id", "different-build"};
    return keys[match];
}

static ChunkKind kind_of(const DistFile *file)
{
    return file->mime->kind == KIND_STYLE ? CHUNK_STYLE : CHUNK_SCRIPT;
}

static char *without_query(const char *url)
{
    return g_strndup(url, strcspn(url, "?#"));
}

static void index_recorded(Catalog *catalog)
{
    for (guint i = 0; catalog->archive && i < catalog->archive->entries->len; i++) {
        Entry *entry = catalog->archive->entries->pdata[i];
        if (!entry->body || entry->status != 200 ||
            (g_strcmp0(entry->type, "Script") != 0 && g_strcmp0(entry->type, "Stylesheet") != 0))
            continue;
        g_hash_table_insert(catalog->recorded, g_strdup(entry->url), entry);
        /* A query that the archive lacks leads to a text only if all that it has lead to the same. */
        g_autofree char *bare = without_query(entry->url);
        char *any_query = g_strconcat(bare, "?#", NULL);
        const Entry *other = g_hash_table_lookup(catalog->recorded, any_query);
        bool differs =
            other ? !g_str_equal(other->body, entry->body) : g_hash_table_contains(catalog->recorded, any_query);
        g_hash_table_insert(catalog->recorded, any_query, differs ? NULL : entry);
    }
}

Catalog *catalog_open(const char *dist, const Archive *archive, GError **error)
{
    Dist *opened = dist ? dist_open(dist, archive, error) : NULL;
    if (dist && !opened)
        return NULL;
    Catalog *catalog = g_new(Catalog, 1);
    *catalog = (Catalog){
        .dist = opened,
        .archive = archive,
        .sources = sources_new(),
        .chunks = g_hash_table_new_full(text_hash, g_str_equal, g_free, (GDestroyNotify)chunk_free),
        .recorded = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL),
    };
    index_recorded(catalog);
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    if (!catalog)
        return;
    g_hash_table_unref(catalog->chunks);
    g_hash_table_unref(catalog->recorded);
    g_clear_pointer(&catalog->by_debug_id, g_hash_table_unref);
    sources_free(catalog->sources);
    g_clear_pointer(&catalog->dist, dist_free);
    g_free(catalog);
}

void catalog_keep_origins(Catalog *catalog)
{
    sources_keep_origins(catalog->sources);
}

/* The build lies somewhere below the root of a server. */
static const DistFile *find_by_end(const Dist *dist, const char *path)
{
    const DistFile *file = NULL;
    for (const char *slash = path; !file && (slash = strchr(slash, '/'));)
        file = dist_file(dist, ++slash);
    return file;
}

/* Only what the dist listed can be found, so no URL leads out of it. */
static const DistFile *find_map(const Dist *dist, const char *chunk_path, const char *url)
{
    if (!url) {
        g_autofree char *beside = g_strconcat(chunk_path, ".map", NULL);
        return dist_file(dist, beside);
    }
    g_autofree char *bare = without_query(url), *decoded = g_uri_unescape_string(bare, NULL);
    const char *path = decoded ? decoded : bare;
    if (*path == '/' || g_uri_peek_scheme(bare))
        return find_by_end(dist, path);
    g_autofree char *chunk = g_build_filename(dist->root, chunk_path, NULL), *folder = g_path_get_dirname(chunk);
    g_autofree char *resolved = g_canonicalize_filename(path, folder);
    size_t root_length = strlen(dist->root);
    bool is_inside = strncmp(resolved, dist->root, root_length) == 0 && resolved[root_length] == '/';
    return is_inside ? dist_file(dist, resolved + root_length + 1) : NULL;
}

static GBytes *read_map(void *dist, const char *chunk_path, const char *url, char **path, GError **error)
{
    const DistFile *file = find_map(dist, chunk_path, url);
    if (!file || file->size_bytes > MAP_MAX_BYTES) {
        if (file)
            error_put(error, "it is larger than %d MB, which is the limit", MAP_MAX_BYTES / 1000000);
        else
            error_put(error, "the build has no such file");
        return NULL;
    }
    GBytes *bytes = dist_read(file, error);
    *path = bytes ? g_strdup(file->path) : NULL;
    return bytes;
}

static const Chunk *keep(Catalog *catalog, const char *key, Chunk *chunk)
{
    g_hash_table_insert(catalog->chunks, g_strdup(key), chunk);
    return chunk;
}

static const Chunk *chunk_of_file(Catalog *catalog, const DistFile *file)
{
    g_autofree char *key = g_strconcat("file ", file->path, NULL);
    const Chunk *chunk = g_hash_table_lookup(catalog->chunks, key);
    g_autoptr(GBytes) text = chunk ? NULL : dist_read(file, NULL);
    if (!text)
        return chunk;
    MapReader reader = {read_map, catalog->dist};
    return keep(catalog, key, chunk_new(file->path, kind_of(file), text, &reader, catalog->sources));
}

static const Chunk *chunk_of_entry(Catalog *catalog, const Entry *entry)
{
    g_autofree char *name = url_for_message(entry->url), *key = g_strconcat("entry ", entry->body, name, NULL);
    const Chunk *chunk = g_hash_table_lookup(catalog->chunks, key);
    g_autoptr(GBytes) text = chunk ? NULL : archive_read_body(catalog->archive, entry->body, NULL);
    if (!text)
        return chunk;
    ChunkKind kind = g_str_equal(entry->type, "Script") ? CHUNK_SCRIPT : CHUNK_STYLE;
    return keep(catalog, key, chunk_new(name, kind, text, NULL, catalog->sources));
}

static const Entry *find_recorded(const Catalog *catalog, const char *url)
{
    g_autofree char *bare = without_query(url), *any_query = g_strconcat(bare, "?#", NULL);
    g_autofree char *asked = g_strndup(url, strcspn(url, "#"));
    const Entry *entry = g_hash_table_lookup(catalog->recorded, asked);
    return entry ? entry : g_hash_table_lookup(catalog->recorded, any_query);
}

static const Chunk *matched(const Chunk *chunk, Match how, Match *match)
{
    if (match)
        *match = chunk ? how : MATCH_NONE;
    return chunk;
}

const Chunk *catalog_by_url(Catalog *catalog, const char *url, Match *match)
{
    Place place = {0};
    if (catalog->dist)
        dist_locate_url(catalog->dist, url, &place);
    if (place.file)
        return matched(mime_is_code(place.file->mime) ? chunk_of_file(catalog, place.file) : NULL, MATCH_PATH, match);
    const Entry *entry = url ? find_recorded(catalog, url) : NULL;
    return matched(entry ? chunk_of_entry(catalog, entry) : NULL, MATCH_RECORDED, match);
}

const Chunk *catalog_by_path_end(Catalog *catalog, const char *path)
{
    const DistFile *file = catalog->dist ? find_by_end(catalog->dist, path) : NULL;
    return file && mime_is_code(file->mime) && kind_of(file) == CHUNK_SCRIPT ? chunk_of_file(catalog, file) : NULL;
}

static bool has_text(const DistFile *file, ChunkKind kind, GBytes *text)
{
    if (!file || !mime_is_code(file->mime) || kind_of(file) != kind || file->size_bytes != g_bytes_get_size(text))
        return false;
    g_autoptr(GBytes) own = dist_read(file, NULL);
    return own && g_bytes_equal(own, text);
}

static const DistFile *find_same(const Dist *dist, const DistFile *likely, ChunkKind kind, GBytes *text)
{
    if (has_text(likely, kind, text))
        return likely;
    for (guint i = 0; i < dist->files->len; i++)
        if (has_text(dist->files->pdata[i], kind, text))
            return dist->files->pdata[i];
    return NULL;
}

static MapLink link_of(GBytes *text, ChunkKind kind)
{
    size_t size = g_bytes_get_size(text);
    return map_link_find((Span){size ? g_bytes_get_data(text, NULL) : "", size}, kind);
}

static char *debug_id_of(GBytes *text, ChunkKind kind)
{
    Span id = link_of(text, kind).debug_id;
    return id.length ? g_ascii_strdown(id.start, (gssize)id.length) : NULL;
}

static const DistFile *find_debug_id(Catalog *catalog, const char *id)
{
    if (!catalog->by_debug_id) {
        catalog->by_debug_id = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
        for (guint i = 0; i < catalog->dist->files->len; i++) {
            DistFile *file = catalog->dist->files->pdata[i];
            g_autoptr(GBytes) text = mime_is_code(file->mime) ? dist_read(file, NULL) : NULL;
            char *own = text ? debug_id_of(text, kind_of(file)) : NULL;
            if (own)
                g_hash_table_insert(catalog->by_debug_id, own, file);
        }
    }
    return g_hash_table_lookup(catalog->by_debug_id, id);
}

/* The map that the build's own file names, whatever the served text says. */
static GBytes *read_twins_map(void *dist, const char *twin_path, const char *served_url G_GNUC_UNUSED, char **path,
                              GError **error)
{
    const DistFile *twin = dist_file(dist, twin_path);
    g_autoptr(GBytes) text = dist_read(twin, error);
    if (!text)
        return NULL;
    Span url = link_of(text, kind_of(twin)).url;
    if (map_link_is_inline(url))
        return map_link_decode(url, error);
    g_autofree char *own_url = url.length ? g_strndup(url.start, url.length) : NULL;
    GBytes *map = own_url ? read_map(dist, twin_path, own_url, path, NULL) : NULL;
    return map ? map : read_map(dist, twin_path, NULL, path, error);
}

GBytes *catalog_map_text(const Catalog *catalog, const Chunk *chunk, GError **error)
{
    g_autofree char *path = NULL;
    return read_twins_map(catalog->dist, chunk->name, NULL, &path, error);
}

/* With its content hash or another. */
static bool has_namesake(const Dist *dist, const Place *place)
{
    g_autofree char *stem = place->mount ? dist_unhashed(place->path) : NULL;
    return place->file || (stem && g_hash_table_contains(dist->by_stem, stem));
}

const Chunk *catalog_by_text(Catalog *catalog, const char *url, ChunkKind kind, GBytes *text, Match *match)
{
    if (g_bytes_get_size(text) > CHUNK_MAX_BYTES)
        return matched(NULL, MATCH_NONE, match);
    Place place = {0};
    if (catalog->dist)
        dist_locate_url(catalog->dist, url, &place);
    const DistFile *same = catalog->dist ? find_same(catalog->dist, place.file, kind, text) : NULL;
    const Chunk *chunk = same ? chunk_of_file(catalog, same) : NULL;
    if (chunk)
        return matched(chunk, MATCH_HASH, match);
    g_autofree char *id = catalog->dist ? debug_id_of(text, kind) : NULL;
    const DistFile *twin = id ? find_debug_id(catalog, id) : NULL;
    g_autofree char *name = twin ? g_strdup(twin->path) : url_for_message(url ? url : "");
    g_autofree char *hash = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, text);
    g_autofree char *key = g_strconcat("text ", hash, name, NULL);
    if (!(chunk = g_hash_table_lookup(catalog->chunks, key))) {
        MapReader reader = {read_twins_map, catalog->dist};
        chunk = keep(catalog, key, chunk_new(name, kind, text, twin ? &reader : NULL, catalog->sources));
    }
    bool differs = catalog->dist && has_namesake(catalog->dist, &place);
    return matched(chunk, twin ? MATCH_DEBUG_ID : differs ? MATCH_DIFFERENT_BUILD : MATCH_NONE, match);
}
