#include "proxy/dist.h"

#include "base/files.h"
#include "base/url.h"
#include "proxy/mounting.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *dist_unhashed(const char *path)
{
    static GRegex *hashes;
    if (g_once_init_enter(&hashes)) {
        const char *pattern =
            /* Vite, Rollup, esbuild: eight characters before the extension, unless they are a plain word. */
            "[-.](?=[\\w-]{0,7}[A-Z0-9])[\\w-]{8}(?=(\\.[a-z0-9]+){1,8}$)"
            /* webpack, Parcel: a run of hexadecimal digits. */
            "|[-._~]?(?<![A-Za-z0-9])[0-9a-f]{8,}(?![A-Za-z0-9])";
        g_once_init_leave(&hashes, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    }
    char *stem = g_regex_replace_literal(hashes, path, -1, 0, "", 0, NULL);
    return stem ? stem : g_strdup(path);
}

static char *last_segment(const char *url)
{
    g_autofree char *bare = g_strndup(url, strcspn(url, "?#"));
    const char *slash = strrchr(bare, '/');
    return g_strdup(slash ? slash + 1 : bare);
}

char *dist_name(const char *url)
{
    g_autofree char *segment = last_segment(url);
    return dist_unhashed(segment);
}

bool dist_is_hashed(const char *url)
{
    g_autofree char *segment = last_segment(url);
    g_autofree char *name = dist_unhashed(segment);
    return !g_str_equal(segment, name);
}

static void file_free(void *data)
{
    DistFile *file = data;
    g_free(file->location);
    g_free(file->stem);
    g_free(file);
}

static void mount_free(void *data)
{
    Mount *mount = data;
    g_free(mount->scheme);
    g_free(mount->authority);
    g_free(mount->prefix);
    g_free(mount->folder);
    g_free(mount);
}

static void join_group(GHashTable *groups, const char *key, DistFile *file)
{
    GPtrArray *group = g_hash_table_lookup(groups, key);
    if (!group) {
        group = g_ptr_array_new();
        g_hash_table_insert(groups, g_strdup(key), group);
    }
    g_ptr_array_add(group, file);
}

static void add_file(Dist *dist, const char *folder, const char *path)
{
    DistFile *file = g_new0(DistFile, 1);
    file->index = dist->files->len;
    file->location = g_build_filename(folder, path, NULL);
    file->path = file->location + strlen(file->location) - strlen(path);
    file->root = dist->root;
    file->stem = dist_unhashed(path);
    file->mime = mime_of_path(path);
    struct stat status;
    if (stat(file->location, &status) == 0) {
        file->size_bytes = (uint64_t)status.st_size;
        file->modified_s = status.st_mtime;
    }
    g_ptr_array_add(dist->files, file);
    g_hash_table_insert(dist->by_path, (char *)file->path, file);
    if (strchr(path, '/'))
        g_hash_table_add(dist->folders, g_path_get_dirname(path));
    const char *slash = strrchr(file->stem, '/');
    join_group(dist->by_stem, file->stem, file);
    join_group(dist->by_name, slash ? slash + 1 : file->stem, file);
}

static int larger_first(const void *left, const void *right)
{
    const DistFile *a = *(DistFile *const *)left, *b = *(DistFile *const *)right;
    return (a->size_bytes < b->size_bytes) - (a->size_bytes > b->size_bytes);
}

/* All of esbuild's chunk-HASH.js have one stem. Their rank by size tells them apart, and mostly outlasts an edit. */
static void identify(void *stem, void *value, G_GNUC_UNUSED void *context)
{
    GPtrArray *namesakes = value;
    g_ptr_array_sort(namesakes, larger_first);
    for (guint rank = 0; rank < namesakes->len; rank++)
        ((DistFile *)namesakes->pdata[rank])->identity = (uint64_t)rank << 32 | g_str_hash(stem);
}

static char *authority_of(GUri *uri)
{
    g_autofree char *slashed =
        g_uri_join(G_URI_FLAGS_ENCODED, NULL, NULL, g_uri_get_host(uri), g_uri_get_port(uri), "", NULL, NULL);
    return g_strdup(slashed + strspn(slashed, "/"));
}

void dist_mount(Dist *dist, const char *url, const char *folder)
{
    g_autoptr(GUri) uri = url ? url_parse(url) : NULL;
    if (url && !uri)
        return;
    Mount *mount = g_new0(Mount, 1);
    mount->scheme = uri ? g_strdup(g_uri_get_scheme(uri)) : NULL;
    mount->authority = uri ? authority_of(uri) : NULL;
    mount->prefix = g_strdup(uri ? g_uri_get_path(uri) : "/");
    mount->folder = g_strdup(folder);
    guint place = dist->mounts->len;
    g_ptr_array_add(dist->mounts, NULL);
    Mount **mounts = (Mount **)dist->mounts->pdata;
    for (; place > 0 && strlen(mounts[place - 1]->prefix) < strlen(mount->prefix) + (*folder != 0); place--) {
        mounts[place] = mounts[place - 1];
        mounts[place]->index = place;
    }
    mounts[place] = mount;
    mount->index = place;
}

Dist *dist_open(const char *folder, const Archive *archive, GError **error)
{
    g_autofree char *root = realpath(folder, NULL);
    g_autoptr(GPtrArray) paths = files_list(root ? root : folder, error);
    if (!paths)
        return NULL;
    if (paths->len == 0) {
        error_set(error, "the dist %s is empty; build it first, or name the build's output folder", folder);
        return NULL;
    }
    Dist *dist = g_new0(Dist, 1);
    dist->root = g_strdup(root ? root : folder);
    dist->files = g_ptr_array_new_with_free_func(file_free);
    dist->mounts = g_ptr_array_new_with_free_func(mount_free);
    dist->by_path = g_hash_table_new(g_str_hash, g_str_equal);
    dist->by_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    dist->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    dist->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len; i++)
        add_file(dist, folder, paths->pdata[i]);
    g_hash_table_foreach(dist->by_stem, identify, NULL);
    mounting_add(dist, archive);
    return dist;
}

void dist_free(Dist *dist)
{
    g_hash_table_unref(dist->folders);
    g_hash_table_unref(dist->by_stem);
    g_hash_table_unref(dist->by_name);
    g_hash_table_unref(dist->by_path);
    g_ptr_array_unref(dist->mounts);
    g_ptr_array_unref(dist->files);
    g_free(dist->root);
    g_free(dist);
}

static bool is_at_origin(const Mount *mount, const char *scheme, const char *authority)
{
    if (!mount->authority)
        return true;
    size_t length = strlen(mount->authority);
    if (!g_str_equal(scheme, mount->scheme) || g_ascii_strncasecmp(authority, mount->authority, length) != 0)
        return false;
    return !authority[length] || g_str_equal(authority + length, g_str_equal(scheme, "https") ? ":443" : ":80");
}

/* Not g_uri_unescape_segment, which allocates, and refuses the bare '%' that a browser sends as it is. */
static bool decode_path(const char *path, char *decoded, size_t room)
{
    size_t length = 0;
    for (; *path && *path != '?' && length + 1 < room; path++) {
        char byte = *path;
        if (byte == '%' && g_ascii_isxdigit(path[1]) && g_ascii_isxdigit(path[2])) {
            byte = (char)(g_ascii_xdigit_value(path[1]) * 16 + g_ascii_xdigit_value(path[2]));
            if (!byte)
                break;
            path += 2;
        }
        decoded[length++] = byte;
    }
    decoded[length] = '\0';
    return !*path || *path == '?';
}

void dist_locate(const Dist *dist, const char *scheme, const char *authority, const char *path, Place *place)
{
    place->mount = NULL;
    place->file = NULL;
    for (guint i = 0; i < dist->mounts->len && !place->file; i++) {
        const Mount *mount = dist->mounts->pdata[i];
        size_t length = strlen(mount->prefix);
        if (strncmp(path, mount->prefix, length) != 0 || !is_at_origin(mount, scheme, authority))
            continue;
        /* A wider mount takes over from a narrower one only if it has the file. */
        char other[sizeof place->path], *decoded = place->mount ? other : place->path;
        size_t folder_length = g_strlcpy(decoded, mount->folder, sizeof other);
        if (folder_length >= sizeof other ||
            !decode_path(path + length, decoded + folder_length, sizeof other - folder_length))
            continue;
        place->file = dist_file(dist, decoded);
        if (place->file && place->mount)
            g_strlcpy(place->path, other, sizeof place->path);
        if (place->file || !place->mount)
            place->mount = mount;
    }
    if (!place->mount)
        place->path[0] = '\0';
}

void dist_locate_url(const Dist *dist, const char *url, Place *place)
{
    g_autoptr(GUri) uri = url ? url_parse(url) : NULL;
    g_autofree char *authority = uri ? authority_of(uri) : NULL;
    dist_locate(dist, uri ? g_uri_get_scheme(uri) : "", uri ? authority : "", uri ? g_uri_get_path(uri) : "", place);
}

const DistFile *dist_file(const Dist *dist, const char *path)
{
    return g_hash_table_lookup(dist->by_path, path);
}

int dist_open_file(const DistFile *file, uint64_t *size_bytes, GError **error)
{
    g_autoptr(GError) cause = NULL;
    int fd = files_open_inside(file->root, file->path, &cause);
    if (fd < 0) {
        error_set(error, "cannot read %s: %s; leave the dist as it is while it is served", file->location,
                  cause->message);
        return -1;
    }
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_size <= DIST_MAX_FILE_BYTES) {
        *size_bytes = (uint64_t)status.st_size;
        return fd;
    }
    error_set(error, "%s is not a file of at most 1 GB; take it out of the dist", file->location);
    close(fd);
    return -1;
}

bool dist_read_part(const DistFile *file, int fd, uint8_t *data, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = read(fd, data + done, size - done);
        if (got <= 0)
            return error_set(error, "%s changed while it was read; let the build finish, then run again",
                             file->location);
        done += (size_t)got;
    }
    return true;
}

GBytes *dist_read(const DistFile *file, GError **error)
{
    uint64_t size_bytes;
    int fd = dist_open_file(file, &size_bytes, error);
    if (fd < 0)
        return NULL;
    g_autofree uint8_t *data = g_try_malloc(size_bytes + 1);
    if (!data)
        error_set(error, "%s does not fit in memory; take it out of the dist", file->location);
    bool is_whole = data && dist_read_part(file, fd, data, size_bytes, error);
    close(fd);
    return is_whole ? g_bytes_new_take(g_steal_pointer(&data), size_bytes) : NULL;
}

const DistFile *dist_html(const Dist *dist, const char *path)
{
    static const char *const endings[] = {"", ".html", "/index.html"};
    size_t length = strlen(path) - (g_str_has_suffix(path, "/") ? 1 : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *name = g_strdup_printf("%.*s%s", (int)length, path, endings[i]);
        const DistFile *file = dist_file(dist, name + (length == 0 && *name == '/'));
        if (file && file->mime->kind == KIND_HTML)
            return file;
    }
    return NULL;
}
