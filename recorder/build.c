#include "recorder/build.h"

#include "archives/build_files.h"
#include "archives/hash.h"
#include "base/files.h"
#include "base/log.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct Build {
    char *folder;
    GPtrArray *paths;    /* char *; the tables borrow them */
    GHashTable *files;   /* the same, as a set */
    GHashTable *unread;  /* size (int64_t *) to a GPtrArray of the paths that are not hashed yet */
    GHashTable *by_hash; /* to a GPtrArray of paths */
    GHashTable *matches; /* LoadRequest * to path */
    GHashTable *folders; /* a mount that has only a sub-folder, to that folder and a '/' */
    bool has_scripts;
};

/* Takes `key`. */
static void add_to_group(GHashTable *groups, void *key, void *item)
{
    GPtrArray *group = g_hash_table_lookup(groups, key);
    if (group)
        g_free(key);
    else
        g_hash_table_insert(groups, key, group = g_ptr_array_new());
    g_ptr_array_add(group, item);
}

static GHashTable *groups_new(GHashFunc hash, GEqualFunc equal)
{
    return g_hash_table_new_full(hash, equal, g_free, (GDestroyNotify)g_ptr_array_unref);
}

static void index_file(Build *build, char *path)
{
    g_autofree char *full = g_build_filename(build->folder, path, NULL);
    struct stat status;
    g_hash_table_add(build->files, path);
    build->has_scripts |= g_str_has_suffix(path, ".js") || g_str_has_suffix(path, ".mjs");
    if (stat(full, &status) == 0 && status.st_size > 0) /* empty files are all alike, and prove nothing */
        add_to_group(build->unread, g_memdup2(&(int64_t){status.st_size}, sizeof(int64_t)), path);
}

Build *build_open(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) paths = files_list(folder, error);
    if (!paths)
        return NULL;
    g_autofree char *real = realpath(folder, NULL);
    if (!real || paths->len == 0) {
        error_set(error, "the build folder %s has no files; build first, then name the output folder", folder);
        return NULL;
    }
    g_autofree char *printable = log_printable(real);
    if (!g_str_equal(printable, real)) {
        error_set(error, "the path %s has a character that an archive cannot hold; rename the folder", printable);
        return NULL;
    }
    Build *build = g_new0(Build, 1);
    build->folder = g_steal_pointer(&real);
    build->paths = g_steal_pointer(&paths);
    build->files = g_hash_table_new(g_str_hash, g_str_equal);
    build->unread = groups_new(g_int64_hash, g_int64_equal);
    build->by_hash = groups_new(g_str_hash, g_str_equal);
    build->matches = g_hash_table_new(NULL, NULL);
    build->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < build->paths->len; i++)
        index_file(build, build->paths->pdata[i]);
    return build;
}

void build_free(Build *build)
{
    if (!build)
        return;
    g_hash_table_unref(build->matches);
    g_hash_table_unref(build->folders);
    g_hash_table_unref(build->by_hash);
    g_hash_table_unref(build->unread);
    g_hash_table_unref(build->files);
    g_ptr_array_unref(build->paths);
    g_free(build->folder);
    g_free(build);
}

static GBytes *read_file(const Build *build, const char *path)
{
    g_autofree char *full = g_build_filename(build->folder, path, NULL);
    char *contents;
    size_t size;
    return g_file_get_contents(full, &contents, &size, NULL) ? g_bytes_new_take(contents, size) : NULL;
}

/* The paths that have these bytes, or NULL. */
static const GPtrArray *find_content(Build *build, GBytes *body)
{
    GPtrArray *unread = g_hash_table_lookup(build->unread, &(int64_t){(int64_t)g_bytes_get_size(body)});
    if (!unread)
        return NULL;
    for (guint i = 0; i < unread->len; i++) {
        g_autoptr(GBytes) content = read_file(build, unread->pdata[i]);
        if (content)
            add_to_group(build->by_hash, hash_of_bytes(content), unread->pdata[i]);
    }
    g_ptr_array_set_size(unread, 0);
    g_autofree char *hash = hash_of_bytes(body);
    return g_hash_table_lookup(build->by_hash, hash);
}

/* The decoded path of `url` from `offset` on; NULL if it does not decode. */
static char *path_from(const char *url, size_t offset)
{
    return g_uri_unescape_segment(url + offset, url + offset + strcspn(url + offset, "?#"), NULL);
}

/* The length of the mount under which `url` is the file `path`; 0 if its end is not that path. */
static size_t mount_length(const char *url, const char *path)
{
    const char *authority = strstr(url, "://"), *end = url + strcspn(url, "?#");
    for (const char *slash = authority ? strchr(authority + 3, '/') : NULL; slash && slash < end;
         slash = strchr(slash + 1, '/')) {
        g_autofree char *rest = path_from(slash, 1);
        if (g_strcmp0(rest, path) == 0)
            return (size_t)(slash + 1 - url);
    }
    return 0;
}

static bool is_file_response(const LoadRequest *request)
{
    return capture_reaches_server(request) && g_str_equal(request->method, "GET") && request->status == 200 &&
           request->body;
}

static void match_request(Build *build, LoadRequest *request, GHashTable *mounts)
{
    const GPtrArray *paths = is_file_response(request) ? find_content(build, request->body) : NULL;
    if (!paths)
        return;
    /* An API's "[]" equals some file by chance, so a call must have the file's name as well. */
    char *best = capture_is_call(request) ? NULL : paths->pdata[0];
    size_t shortest = 0;
    for (guint i = 0; i < paths->len; i++) {
        size_t length = mount_length(request->url, paths->pdata[i]);
        if (length && (!shortest || length < shortest)) {
            shortest = length;
            best = paths->pdata[i];
        }
    }
    if (best)
        g_hash_table_insert(build->matches, request, best);
    if (shortest)
        add_to_group(mounts, g_strndup(request->url, shortest), request);
}

static bool is_code(const LoadRequest *request)
{
    return g_strcmp0(request->type, "Script") == 0 || g_strcmp0(request->type, "Stylesheet") == 0;
}

/* A deploy may upload only a sub-folder, so that assets/app.js is at /v7/app.js. A library's own CDN looks the same,
 * so this is believed only if no script or style is under its whole path. */
static void match_sub_folders(Build *build, const Load *load, GHashTable *mounts)
{
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        const char *path = build_path_of(build, request);
        if (path && is_code(request) && mount_length(request->url, path))
            return;
    }
    for (guint i = 0; i < load->requests->len; i++) {
        LoadRequest *request = load->requests->pdata[i];
        const char *path = is_code(request) ? build_path_of(build, request) : NULL;
        for (const char *slash = path ? strchr(path, '/') : NULL; slash; slash = strchr(slash + 1, '/')) {
            size_t length = mount_length(request->url, slash + 1);
            if (length) {
                add_to_group(mounts, g_strndup(request->url, length), request);
                g_hash_table_insert(build->folders, g_strndup(request->url, length),
                                    g_strndup(path, (size_t)(slash + 1 - path)));
                break;
            }
        }
    }
}

static int most_used_first(const void *left, const void *right, void *mounts)
{
    const char *a = left, *b = right;
    const GPtrArray *a_uses = g_hash_table_lookup(mounts, a), *b_uses = g_hash_table_lookup(mounts, b);
    return a_uses->len != b_uses->len ? (a_uses->len < b_uses->len ? 1 : -1) : strcmp(a, b);
}

static const char *file_at(const Build *build, const Archive *archive, const char *url)
{
    for (guint i = 0; i < archive->mounts->len; i++) {
        const char *mount = archive->mounts->pdata[i];
        g_autofree char *path = g_str_has_prefix(url, mount) ? path_from(url, strlen(mount)) : NULL;
        const char *folder = g_hash_table_lookup(build->folders, mount);
        g_autofree char *inner = path ? g_strconcat(folder ? folder : "", path, NULL) : NULL;
        const char *file = inner ? g_hash_table_lookup(build->files, inner) : NULL;
        if (file)
            return file;
    }
    return NULL;
}

bool build_serves(const Build *build, const Archive *archive, const char *url)
{
    return file_at(build, archive, url);
}

const char *build_path_of(const Build *build, const LoadRequest *request)
{
    return g_hash_table_lookup(build->matches, request);
}

static void note_differences(const Build *build, const Load *load, Archive *archive)
{
    const char *example = NULL;
    guint differing = 0, scripts = 0, matched_scripts = 0;
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        /* Hosts add tags to documents. */
        if (!is_file_response(request) || g_strcmp0(request->type, "Document") == 0)
            continue;
        bool matched = build_path_of(build, request), is_script = g_strcmp0(request->type, "Script") == 0;
        scripts += is_script;
        matched_scripts += is_script && matched;
        const char *file = matched || !g_bytes_get_size(request->body) ? NULL : file_at(build, archive, request->url);
        if (file && differing++ == 0)
            example = file;
    }
    g_autofree char *sign = NULL;
    if (g_hash_table_size(build->matches) == 0)
        sign = g_strdup("nothing that the site served is in it");
    else if (differing)
        sign = g_strdup_printf("the site serves other bytes for %u of its files, such as %s", differing, example);
    else if (build->has_scripts && scripts && !matched_scripts)
        sign = g_strdup("no script that the site served is in it");
    if (sign)
        archive_add_note(archive,
                         "%s is not the deployed build: %s; build the deployed commit with the deployment's settings, "
                         "and record again",
                         build->folder, sign);
}

/* With all assets on a CDN, nothing shows where the page's origin serves the build, yet a new file may be asked of it.
 * A mount that was seen there, such as /app/, is not widened: the rest of that origin is not the build's. */
static void mount_page_root(Archive *archive, const Load *load)
{
    g_autofree char *root = capture_root(load);
    for (guint i = 0; i < archive->mounts->len; i++)
        if (g_str_has_prefix(archive->mounts->pdata[i], root))
            return;
    g_ptr_array_add(archive->mounts, g_steal_pointer(&root));
}

static GHashTable *match_requests(Build *build, const Load *load)
{
    GHashTable *mounts = groups_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < load->requests->len; i++)
        match_request(build, load->requests->pdata[i], mounts);
    return mounts;
}

static void add_mounts(Archive *archive, GHashTable *mounts)
{
    for (guint i = 0; i < archive->mounts->len; i++)
        g_hash_table_remove(mounts, archive->mounts->pdata[i]);
    g_autoptr(GList) prefixes = g_list_sort_with_data(g_hash_table_get_keys(mounts), most_used_first, mounts);
    for (const GList *prefix = prefixes; prefix; prefix = prefix->next)
        g_ptr_array_add(archive->mounts, g_strdup(prefix->data));
}

void build_match(Build *build, const Load *load, Archive *archive)
{
    archive->build_folder = g_strdup(build->folder);
    build_files_identify(archive);
    g_autoptr(GHashTable) mounts = match_requests(build, load);
    match_sub_folders(build, load, mounts);
    add_mounts(archive, mounts);
    mount_page_root(archive, load);
    note_differences(build, load, archive);
}

void build_match_more(Build *build, const Load *load, Archive *archive)
{
    g_autoptr(GHashTable) mounts = match_requests(build, load);
    add_mounts(archive, mounts);
}

static const char *document_under(const Build *build, const char *mount, const char *url)
{
    g_autofree char *path = g_str_has_prefix(url, mount) ? path_from(url, strlen(mount)) : NULL;
    if (!path)
        return NULL;
    if (g_str_has_suffix(path, "/"))
        path[strlen(path) - 1] = '\0';
    static const char *const endings[] = {"", ".html", "/index.html"};
    bool is_html = g_str_has_suffix(path, ".html") || g_str_has_suffix(path, ".htm");
    for (size_t i = is_html ? 0 : 1; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *candidate = g_strconcat(path, endings[i], NULL);
        const char *file = g_hash_table_lookup(build->files, candidate);
        if (file)
            return file;
    }
    return NULL;
}

GBytes *build_read_document(const Build *build, const Archive *archive, const Load *load)
{
    /* The URL that the server saw; the page may have changed its address since. */
    const LoadRequest *page = capture_document(load);
    const char *file = build_path_of(build, page);
    for (guint i = 0; !file && i < archive->mounts->len; i++)
        file = document_under(build, archive->mounts->pdata[i], page->url);
    /* With the assets under a path such as /static/, no mount covers the page. */
    g_autofree char *root = capture_root(load);
    if (!file)
        file = document_under(build, root, page->url);
    if (!file)
        file = g_hash_table_lookup(build->files, "index.html");
    return file ? read_file(build, file) : NULL;
}
