#include "proxy/bundles.h"

#include "archives/request.h"
#include "base/budget.h"
#include "base/url.h"

#include <string.h>

/* Files of one build may be written this far apart. */
enum { ONE_BUILD_S = 60, MAX_NAMESAKES = 1000, LEAST_ID_BYTES = 16 };

struct Bundles {
    const Archive *archive;
    const Dist *dist;
    bool knows_build;
    GHashTable *recorded;       /* recorded_key to Entry */
    GHashTable *absent_names;   /* of the recorded scripts and styles that the dist lacks */
    GHashTable *stale_names;    /* those of them that are the build's */
    GHashTable *recorded_names; /* dist_name of each recorded script and style */
    GHashTable *deployed_files; /* the DistFiles at URLs that were recorded */
    const Mount *page_mount;    /* NULL if the page is under none */

    /* The above are borrowed from `plain`, if there is one. */
    const Bundles *plain;
    GHashTable *local_files; /* the DistFiles that the dist's HTML loads */
    GHashTable *stems;       /* the unhashed names, without folders, that the dist's HTML loads */
};

static char *without_query(const char *url)
{
    return g_strndup(url, strcspn(url, "?#"));
}

/* The HTML may have a session in a path, where the entry has its hash. */
static char *recorded_key(const Bundles *bundles, const char *url)
{
    g_autofree char *bare = without_query(url);
    return request_scrub_url(bundles->archive, bare);
}

static char *file_name(const char *url)
{
    g_autofree char *bare = without_query(url);
    return g_path_get_basename(bare);
}

char *bundles_resolve(const char *base_url, const char *reference)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(reference));
    char *url = url_resolve(base_url, trimmed);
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
    g_hash_table_add(bundles->stems, dist_name(url));
    g_hash_table_add(bundles->local_files, (DistFile *)bundles_file(bundles, url));
}

Bundles *bundles_with_html(const Bundles *plain, const Html *local, const char *page_url)
{
    Bundles *bundles = g_memdup2(plain, sizeof *plain);
    bundles->plain = plain;
    bundles->local_files = g_hash_table_new(NULL, NULL);
    bundles->stems = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    g_autofree char *base_url = local ? html_base_url(local, page_url) : NULL;
    for (guint i = 0; local && i < local->nodes->len; i++) {
        const HtmlAttribute *load = html_load(local->nodes->pdata[i]);
        if (load)
            add_local_load(bundles, base_url, load->value);
    }
    return bundles;
}

static void note_code(Bundles *bundles, const Entry *entry)
{
    g_autofree char *name = file_name(entry->url);
    if (!mime_is_code(mime_of_path(name)))
        return;
    g_hash_table_add(bundles->recorded_names, dist_name(name));
    if (bundles_file(bundles, entry->url))
        return;
    g_hash_table_add(bundles->absent_names, g_strdup(name));
    if (bundles_is_of_build(bundles, entry->url))
        g_hash_table_add(bundles->stale_names, g_steal_pointer(&name));
}

Bundles *bundles_new(const Archive *archive, const Dist *dist)
{
    Bundles *bundles = g_new0(Bundles, 1);
    bundles->archive = archive;
    bundles->dist = dist;
    bundles->recorded = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    bundles->local_files = g_hash_table_new(NULL, NULL);
    bundles->stems = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    bundles->absent_names = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    bundles->stale_names = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    bundles->recorded_names = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    bundles->deployed_files = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < archive->entries->len; i++) {
        Entry *entry = archive->entries->pdata[i];
        bundles->knows_build |= entry->build_path && !entry->is_page;
        Place place;
        dist_locate_url(dist, entry->url, &place);
        g_hash_table_add(bundles->deployed_files, (DistFile *)place.file);
        if (entry->is_page)
            bundles->page_mount = place.mount;
        if (entry->body)
            g_hash_table_insert(bundles->recorded, recorded_key(bundles, entry->url), entry);
    }
    for (guint i = 0; i < archive->entries->len; i++)
        note_code(bundles, archive->entries->pdata[i]);
    return bundles;
}

void bundles_free(Bundles *bundles)
{
    GHashTable *of_recording[] = {bundles->recorded, bundles->absent_names, bundles->stale_names,
                                  bundles->recorded_names, bundles->deployed_files};
    for (size_t i = 0; !bundles->plain && i < G_N_ELEMENTS(of_recording); i++)
        g_hash_table_unref(of_recording[i]);
    g_hash_table_unref(bundles->local_files);
    g_hash_table_unref(bundles->stems);
    g_free(bundles);
}

bool bundles_is_of_build(const Bundles *bundles, const char *url)
{
    Place place;
    dist_locate_url(bundles->dist, url, &place);
    if (place.file)
        return true;
    g_autofree char *key = recorded_key(bundles, url);
    const Entry *entry = g_hash_table_lookup(bundles->recorded, key);
    if (entry && (entry->build_path || bundles_replaces(bundles, entry)))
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
           (mime_is_code(mime_of_path(name)) && (is_hashed || !g_str_equal(place.mount->prefix, "/")));
}

static const GPtrArray *namesakes_of(const Bundles *bundles, const char *path)
{
    g_autofree char *stem = dist_unhashed(path);
    const GPtrArray *namesakes = g_hash_table_lookup(bundles->dist->by_stem, stem);
    return namesakes && namesakes->len <= MAX_NAMESAKES ? namesakes : NULL;
}

/* Next keeps its manifests in a folder that is named by a random id of the build. */
static const DistFile *under_other_id(const Bundles *bundles, const char *path)
{
    g_autofree char *name = dist_name(path), *folder = g_path_get_dirname(path);
    g_autofree char *parent = g_path_get_dirname(folder), *id = g_path_get_basename(folder);
    const GPtrArray *files = g_hash_table_lookup(bundles->dist->by_name, name);
    if (!files || files->len != 1 || strlen(id) < LEAST_ID_BYTES)
        return NULL;
    const DistFile *file = files->pdata[0];
    g_autofree char *other = g_path_get_dirname(file->path), *other_parent = g_path_get_dirname(other);
    return g_str_equal(parent, other_parent) && strlen(other) == strlen(folder) ? file : NULL;
}

/* Nuxt and SvelteKit name a chunk by its hash alone. */
static bool is_bare_hash(const char *path)
{
    static GRegex *names;
    if (g_once_init_enter(&names))
        g_once_init_leave(&names, g_regex_new("(^|/)(?=[\\w-]{0,7}[A-Z0-9])[\\w-]{8}\\.\\w+\\z", G_REGEX_RAW, 0, NULL));
    return g_regex_match(names, path, 0, NULL);
}

bool bundles_replaces(const Bundles *bundles, const Entry *entry)
{
    if (entry->build_path)
        return !entry->is_page;
    if (!g_str_equal(entry->method, "GET") || (entry->status != 200 && entry->status != 206) || entry->is_page ||
        g_strcmp0(entry->type, "Document") == 0)
        return false;
    Place place;
    dist_locate_url(bundles->dist, entry->url, &place);
    if (!place.mount || place.file)
        return place.file && place.file->mime->kind == KIND_HTML;
    bool is_hashed = dist_is_hashed(entry->url);
    if (is_hashed && mime_of_path(place.path)->kind != KIND_UNKNOWN && namesakes_of(bundles, place.path))
        return true;
    if (bundles->knows_build || !mime_is_code(mime_of_path(place.path)))
        return false;
    /* The mount that has the page also has what the host adds. Any other is the build's alone. */
    g_autofree char *folder = g_path_get_dirname(place.path);
    return place.mount != bundles->page_mount || under_other_id(bundles, place.path) ||
           ((is_hashed || is_bare_hash(place.path)) && g_hash_table_contains(bundles->dist->folders, folder));
}

bool bundles_has_lost(const Bundles *bundles, const char *url)
{
    g_autofree char *key = recorded_key(bundles, url);
    const Entry *entry = g_hash_table_lookup(bundles->recorded, key);
    return entry && bundles_replaces(bundles, entry);
}

bool bundles_may_succeed(const Bundles *bundles, const char *url)
{
    g_autofree char *name = dist_name(url);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, bundles->dist->by_name);
    for (void *other; g_hash_table_iter_next(&iterator, &other, NULL);)
        if (g_str_equal(other, name) || (mime_of_path(other)->kind == mime_of_path(name)->kind &&
                                         !g_hash_table_contains(bundles->recorded_names, other)))
            return true;
    return false;
}

bool bundles_was_recorded(const Bundles *bundles, const char *url)
{
    g_autofree char *key = recorded_key(bundles, url);
    return g_hash_table_contains(bundles->recorded, key);
}

const DistFile *bundles_newer(const Bundles *bundles, const char *url)
{
    const DistFile *file = bundles_file(bundles, url);
    const GPtrArray *namesakes = file && dist_is_hashed(url) ? namesakes_of(bundles, file->path) : NULL;
    for (guint i = 0; namesakes && i < namesakes->len; i++) {
        const DistFile *other = namesakes->pdata[i];
        if (other->modified_s > file->modified_s + ONE_BUILD_S && dist_is_hashed(other->path) &&
            !g_hash_table_contains(bundles->deployed_files, other))
            return other;
    }
    return NULL;
}

/* Of several, the one that the dist's HTML loads goes first; then one that is new, and hashed if `path` is, as Django
 * keeps a plain copy beside each hashed file. */
static const DistFile *sole_namesake(const Bundles *bundles, const char *path)
{
    const GPtrArray *namesakes = namesakes_of(bundles, path);
    if (!namesakes)
        return under_other_id(bundles, path);
    const DistFile *found = NULL;
    bool is_hashed = dist_is_hashed(path);
    int best = -1;
    for (guint i = 0; i < namesakes->len; i++) {
        const DistFile *file = namesakes->pdata[i];
        bool is_alike = g_str_equal(file->path, file->stem) != is_hashed;
        int score = g_hash_table_contains(bundles->local_files, file)
                        ? 2
                        : is_alike && !g_hash_table_contains(bundles->deployed_files, file);
        if (score >= best)
            found = score > best ? file : NULL;
        best = MAX(best, score);
    }
    return best > 0 || namesakes->len == 1 ? found : NULL;
}

char *bundles_successor(const Bundles *bundles, const char *url)
{
    Place place;
    dist_locate_url(bundles->dist, url, &place);
    if (place.file)
        return g_strdup(url);
    const DistFile *file = place.mount ? sole_namesake(bundles, place.path) : NULL;
    if (!file || !g_str_has_prefix(file->path, place.mount->folder))
        return NULL;
    g_autofree char *escaped = g_uri_escape_string(file->path + strlen(place.mount->folder), "/@+,=$()", false);
    g_autofree char *path = g_strconcat(place.mount->prefix, escaped, NULL);
    return bundles_resolve(url, path);
}

static bool is_stale(const Bundles *bundles, const char *absent_name)
{
    g_autofree char *stem = dist_unhashed(absent_name);
    return g_hash_table_contains(bundles->stale_names, absent_name) ||
           (!g_str_equal(absent_name, stem) && g_hash_table_contains(bundles->stems, stem));
}

const char *bundles_find_stale(const Bundles *bundles, const char *text, size_t size)
{
    g_autoptr(GString) word = g_string_new(NULL);
    for (size_t i = 0; i <= size; i++) {
        if (i < size && text[i] && (g_ascii_isalnum(text[i]) || strchr("-_.~", text[i]))) {
            g_string_append_c(word, text[i]);
            continue;
        }
        const char *name = word->len ? g_hash_table_lookup(bundles->absent_names, word->str) : NULL;
        if (name && is_stale(bundles, name))
            return name;
        g_string_truncate(word, 0);
    }
    return NULL;
}
