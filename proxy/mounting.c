#include "proxy/mounting.h"

#include "base/url.h"

#include <string.h>

/* A name that more files have, such as index.js among unbundled modules, shows nothing. */
enum { MAX_NAMESAKES = 64, MAX_FOLLOWED = 16 };

char *mounting_origin(const Mount *mount)
{
    return mount->authority ? g_strconcat(mount->scheme, "://", mount->authority, NULL) : NULL;
}

static char *url_of(const Mount *mount, const char *prefix)
{
    g_autofree char *origin = mounting_origin(mount);
    return g_strconcat(origin, prefix, NULL);
}

/* Whether `path` is `tail`, or a folder and then `tail`. */
static bool ends_with(const char *path, const char *tail)
{
    size_t length = strlen(path) - strlen(tail);
    return *tail && g_str_has_suffix(path, tail) && (length == 0 || path[length - 1] == '/');
}

static const GPtrArray *namesakes_of(const Dist *dist, const char *url)
{
    g_autofree char *name = dist_name(url);
    const GPtrArray *files = g_hash_table_lookup(dist->by_name, name);
    return files && files->len <= MAX_NAMESAKES ? files : NULL;
}

/* The folder of the dist that a recorded script or style shows to be at its mount; NULL if it shows none. */
static char *folder_shown(const Dist *dist, const Entry *entry, const Place *place, bool by_name)
{
    if (entry->build_path)
        return ends_with(entry->build_path, place->path)
                   ? g_strndup(entry->build_path, strlen(entry->build_path) - strlen(place->path))
                   : NULL;
    g_autofree char *stem = dist_unhashed(place->path);
    if (g_hash_table_contains(dist->by_stem, stem))
        return g_strdup("");
    const GPtrArray *files = by_name ? namesakes_of(dist, entry->url) : NULL;
    for (guint i = 0; files && i < files->len; i++) {
        const DistFile *file = files->pdata[i];
        if (ends_with(file->stem, stem))
            return g_strndup(file->path, strlen(file->stem) - strlen(stem));
    }
    return NULL;
}

static void add_sub_folders(Dist *dist, const Archive *archive)
{
    Place page;
    dist_locate_url(dist, archive_page(archive) ? archive_page(archive)->url : archive->url, &page);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(NULL, NULL, NULL, g_free); /* by Mount */
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        Place place;
        dist_locate_url(dist, entry->url, &place);
        if (!place.mount || entry->status != 200 || !mime_is_code(mime_of_path(place.path)))
            continue;
        /* Beside the page, a plain name such as config.js may well be the host's own. */
        bool by_name = !archive->build_folder && (place.mount != page.mount || dist_is_hashed(entry->url));
        g_autofree char *folder = folder_shown(dist, entry, &place, by_name);
        if (folder && (!*folder || !g_hash_table_contains(folders, place.mount)))
            g_hash_table_insert(folders, (Mount *)place.mount, g_steal_pointer(&folder));
    }
    g_autoptr(GPtrArray) mounts = g_ptr_array_new();
    g_ptr_array_extend(mounts, dist->mounts, NULL, NULL);
    for (guint i = 0; i < mounts->len; i++) {
        const Mount *mount = mounts->pdata[i];
        const char *folder = g_hash_table_lookup(folders, mount);
        g_autofree char *url = url_of(mount, mount->prefix);
        if (folder && *folder)
            dist_mount(dist, url, folder);
    }
}

void mounting_add(Dist *dist, const Archive *archive)
{
    if (!archive) {
        dist_mount(dist, NULL, "");
        return;
    }
    const Entry *page = archive_page(archive);
    const char *page_url = page ? page->url : archive->url;
    g_autofree char *origin = archive->mounts->len || !page_url ? NULL : url_origin(page_url);
    g_autofree char *root = origin ? g_strconcat(origin, "/", NULL) : NULL;
    if (root)
        dist_mount(dist, root, "");
    for (guint i = 0; i < archive->mounts->len; i++)
        dist_mount(dist, archive->mounts->pdata[i], "");
    add_sub_folders(dist, archive);
}

/* char *: the URLs of the scripts and styles that `html` needs. */
static GPtrArray *needed_urls(const Html *html, const char *url)
{
    GPtrArray *urls = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *base_url = html_base_url(html, url);
    for (guint i = 0; i < html->nodes->len; i++) {
        const HtmlAttribute *load = html_load(html->nodes->pdata[i]);
        if (load && html_must_load(html->nodes->pdata[i]))
            g_ptr_array_add(urls, bundles_resolve(base_url, load->value));
    }
    return urls;
}

/* Mounts the dist at as many segments of `url` as `mount` has, if it then has the file. */
static bool follow(Dist *dist, const Mount *mount, const char *url)
{
    g_autofree char *root = url_of(mount, "/");
    if (!g_str_has_prefix(url, root) || g_str_equal(mount->prefix, "/"))
        return false;
    const char *rest = url + strlen(root);
    for (const char *slash = strchr(mount->prefix + 1, '/'); slash && rest; slash = strchr(slash + 1, '/'))
        rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL;
    g_autofree char *inner = rest ? g_uri_unescape_segment(rest, rest + strcspn(rest, "?#"), NULL) : NULL;
    g_autofree char *path = inner ? g_strconcat(mount->folder, inner, NULL) : NULL;
    if (!path || !dist_file(dist, path))
        return false;
    g_autofree char *prefix = g_strndup(url, (size_t)(rest - url));
    dist_mount(dist, prefix, mount->folder);
    return true;
}

void mounting_follow_html(Dist *dist, const DistFile *source, const char *url)
{
    g_autoptr(GBytes) bytes = source && source->size_bytes <= HTML_MAX_BYTES ? dist_read(source, NULL) : NULL;
    g_autoptr(Html) html = bytes ? html_parse(bytes, NULL) : NULL;
    g_autoptr(GPtrArray) urls = html ? needed_urls(html, url) : g_ptr_array_new();
    g_autofree char *page_origin = url_origin(url);
    for (guint i = 0, followed = 0; i < urls->len && followed < MAX_FOLLOWED; i++) {
        Place place;
        dist_locate_url(dist, urls->pdata[i], &place);
        /* On the page's own origin another prefix is more often a mistake, or one that the host rewrites. */
        g_autofree char *origin = url_origin(urls->pdata[i]);
        for (guint k = 0; !place.file && g_strcmp0(origin, page_origin) != 0 && k < dist->mounts->len; k++) {
            if (follow(dist, dist->mounts->pdata[k], urls->pdata[i])) {
                followed++;
                break;
            }
        }
    }
}

/* The mount that would make `url` a file of the dist, whatever its hash; NULL if none would. */
static char *mount_for(const Dist *dist, const char *url, const DistFile **found)
{
    const GPtrArray *files = namesakes_of(dist, url);
    g_autofree char *origin = url_origin(url);
    g_autofree char *best = NULL;
    for (guint i = 0; origin && files && i < files->len; i++) {
        const DistFile *file = files->pdata[i];
        g_autofree char *bare = g_strndup(url, strcspn(url, "?#"));
        g_autofree char *prefix = g_path_get_dirname(bare), *folder = g_path_get_dirname(file->path);
        /* Strips the folders that both end in. */
        for (char *last; strlen(prefix) > strlen(origin) && ends_with(folder, (last = strrchr(prefix, '/')) + 1);) {
            size_t rest = strlen(folder) - strlen(last + 1);
            folder[rest ? rest - 1 : 0] = '\0';
            *last = '\0';
        }
        if (!best || strlen(prefix) + 1 < strlen(best)) {
            g_free(best);
            best = g_strconcat(prefix, "/", NULL);
            *found = file;
        }
    }
    return g_steal_pointer(&best);
}

static char *explain_stray(const Dist *dist, const char *url)
{
    const DistFile *file = NULL;
    g_autofree char *mount = mount_for(dist, url, &file);
    if (!mount)
        return NULL;
    return g_strdup_printf("none of the dist's scripts or styles would be served, as the page asks for its %s at %.*s; "
                           "build with the deployed base path, record with --build, or give --mount %s",
                           file->path, (int)strcspn(url, "?#"), url, mount);
}

bool mounting_check_html(const Dist *dist, const Bundles *bundles, const Html *html, const char *url,
                         GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) urls = needed_urls(html, url);
    g_autofree char *doubt = NULL, *fault = NULL;
    for (guint i = 0; i < urls->len; i++) {
        const char *needed = urls->pdata[i];
        Place place;
        dist_locate_url(dist, needed, &place);
        g_autofree char *stem = dist_unhashed(place.path);
        if (place.mount && g_hash_table_contains(dist->by_stem, stem))
            return true;
        /* A third party's app.js has the name of the dist's by chance. */
        char **line = dist_is_hashed(needed) || !bundles_was_recorded(bundles, needed) ? &fault : &doubt;
        if (!*line)
            *line = explain_stray(dist, needed);
    }
    if (fault)
        return error_set(error, "%s", fault);
    if (doubt)
        g_ptr_array_add(warnings, g_steal_pointer(&doubt));
    return true;
}

bool mounting_check_recording(const Dist *dist, const Bundles *bundles, const Archive *archive, GError **error)
{
    g_autofree char *stray = NULL;
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        g_autofree char *successor = bundles_successor(bundles, entry->url);
        if (successor || (entry->build_path && !entry->is_page && dist_file(dist, entry->build_path)))
            return true;
        if (!stray && g_strcmp0(entry->type, "Script") == 0)
            stray = explain_stray(dist, entry->url);
    }
    if (stray)
        return error_set(error, "%s", stray);
    return error_set(error, "the dist has no index.html, and the recorded page loads no file that is named like one of "
                            "the dist's; name the folder that is deployed, and record with --build");
}

void mounting_compare_hosts(const Dist *dist, const Bundles *bundles, const Archive *archive, const Html *html,
                            GPtrArray *warnings)
{
    g_autoptr(GHashTable) origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Entry *example = NULL;
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        char *origin = g_strcmp0(entry->type, "Script") == 0 && bundles_is_of_build(bundles, entry->url)
                           ? url_origin(entry->url)
                           : NULL;
        if (origin && g_hash_table_add(origins, origin) && !example)
            example = entry;
    }
    g_autoptr(GPtrArray) urls = needed_urls(html, archive_page(archive)->url);
    for (guint i = 0; example && i < urls->len; i++) {
        Place place;
        dist_locate_url(dist, urls->pdata[i], &place);
        g_autofree char *origin = url_origin(urls->pdata[i]), *deployed = url_origin(example->url);
        if (place.file && place.file->mime->kind == KIND_SCRIPT && !g_hash_table_contains(origins, origin)) {
            g_ptr_array_add(warnings,
                            g_strdup_printf("the dist's HTML loads %s from %s, but the deployed scripts came "
                                            "from %s, and that changes the times too; build with the deployed "
                                            "base path",
                                            place.file->path, origin, deployed));
            return;
        }
    }
}
