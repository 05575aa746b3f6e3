#include "harness/discovery/bundle.h"

#include "archives/format.h"
#include "archives/pack/pack.h"
#include "base/budget.h"
#include "base/files.h"
#include "base/url.h"
#include "proxy/dist.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* How many folders of a URL may lie above the build. */
enum { MAX_BASE_DEPTH = 16 };

static const char build_again[] = "build again with Vite's build.manifest set to true, into an empty folder";

/* -1 if there is no such file. */
static int64_t size_bytes(const Bundle *bundle, const char *path)
{
    g_autofree char *full = g_build_filename(bundle->pack ? FORMAT_BUILD_FOLDER : bundle->root, path, NULL);
    struct stat status;
    if (g_str_has_prefix(path, "../") || strstr(path, "/../"))
        return -1;
    if (bundle->pack)
        return pack_size(bundle->pack, full);
    return stat(full, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

static GBytes *read_file(const Bundle *bundle, const char *path, GError **error)
{
    int64_t size = size_bytes(bundle, path);
    if (size < 0 || size > MANIFEST_MAX_BYTES) {
        error_set(error, "it is past the limit of %d MB", MANIFEST_MAX_BYTES / 1000000);
        return NULL;
    }
    g_autofree char *member = g_build_filename(FORMAT_BUILD_FOLDER, path, NULL);
    if (bundle->pack)
        return pack_load(bundle->pack, member, error);
    int fd = files_open_inside(bundle->root, path, error);
    if (fd < 0)
        return NULL;
    char *data = g_malloc((size_t)size + 1);
    ssize_t count = read(fd, data, (size_t)size);
    close(fd);
    return g_bytes_new_take(data, (size_t)MAX(count, 0));
}

G_GNUC_PRINTF(3, 4) static void give_up(Bundle *bundle, const char *cure, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_free(bundle->problem);
    bundle->problem = g_strdup_vprintf(format, values);
    va_end(values);
    bundle->cure = cure;
    bundle->is_faulty = cure == build_again;
    g_clear_pointer(&bundle->manifest, manifest_free);
}

static bool is_script(const char *path)
{
    return mime_of_path(path)->kind == KIND_SCRIPT;
}

static void read_manifest(Bundle *bundle, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) text = read_file(bundle, path, &error);
    bundle->manifest = text ? manifest_parse(text, &error) : NULL;
    if (bundle->manifest)
        bundle->manifest_path = path;
    else if (error)
        give_up(bundle, build_again, "%s cannot be read: %s", path, error->message);
    for (guint i = 0; bundle->manifest && i < bundle->manifest->files->len; i++) {
        const ManifestFile *file = bundle->manifest->files->pdata[i];
        if (is_script(file->path) && size_bytes(bundle, file->path) < 0)
            give_up(bundle, build_again, "%s is of another build: this one has no %.200s", path, file->path);
    }
}

bool bundle_is_at_hand(const Bundle *bundle)
{
    return bundle->root || bundle->pack;
}

Bundle *bundle_open(const char *folder, const Pack *pack)
{
    Bundle *bundle = g_new0(Bundle, 1);
    bundle->pack = pack;
    bundle->root = folder && g_file_test(folder, G_FILE_TEST_IS_DIR) ? realpath(folder, NULL) : NULL;
    if (!bundle_is_at_hand(bundle)) {
        give_up(bundle, "a replay of the build, or record --build, tells more", "the build is not at hand");
        return bundle;
    }
    /* Vite 4 wrote the second. */
    for (const char *const *path = (const char *const[]){".vite/manifest.json", "manifest.json", NULL}; *path; path++)
        if (!bundle->manifest && !bundle->problem && size_bytes(bundle, *path) >= 0)
            read_manifest(bundle, *path);
    if (!bundle->manifest && !bundle->problem)
        give_up(bundle, "with Vite, build.manifest set to true tells more", "the build has no Vite manifest");
    return bundle;
}

void bundle_free(Bundle *bundle)
{
    if (!bundle)
        return;
    free(bundle->root);
    manifest_free(bundle->manifest);
    g_free(bundle->problem);
    g_free(bundle);
}

static bool is_of_site(const Archive *archive, const char *url)
{
    for (guint i = 0; i < archive->mounts->len; i++)
        if (g_str_has_prefix(url, archive->mounts->pdata[i]))
            return true;
    const char *page = archive->final_url ? archive->final_url : archive->url;
    g_autofree char *origin = url_origin(url), *page_origin = page ? url_origin(page) : NULL;
    return g_strcmp0(origin, page_origin) == 0;
}

char *bundle_locate(const Bundle *bundle, const Archive *archive, const char *url)
{
    g_autoptr(GUri) uri = url_parse(url);
    g_autofree char *path = uri ? g_uri_unescape_string(g_uri_get_path(uri), NULL) : NULL;
    if (!path || path[0] != '/' || !mime_is_code(mime_of_path(path)))
        return NULL;
    if (!bundle_is_at_hand(bundle))
        return is_of_site(archive, url) ? g_strdup(path + 1) : NULL;
    /* A content hash shows whose a file is, whichever host has it. */
    if (!is_of_site(archive, url) && !dist_is_hashed(url))
        return NULL;
    const char *slash = path;
    for (int depth = 0; slash && depth <= MAX_BASE_DEPTH; depth++, slash = strchr(slash + 1, '/'))
        if (slash[1] != '/' && size_bytes(bundle, slash + 1) >= 0)
            return g_strdup(slash + 1);
    return NULL;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* A name without a hash outlasts a build, so only the text shows that the file still imports what is said. */
static const char *find_lost_import(const Bundle *bundle, const ManifestFile *file, GHashTable *paths, Deadline end)
{
    g_autoptr(GBytes) text = dist_is_hashed(file->path) ? NULL : read_file(bundle, file->path, NULL);
    const GPtrArray *lists[] = {file->imports, file->dynamic_imports};
    for (size_t list = 0; text && list < G_N_ELEMENTS(lists); list++)
        for (guint i = 0; i < lists[list]->len && !deadline_has_passed(end); i++) {
            const char *path = ((const ManifestFile *)lists[list]->pdata[i])->path, *name = base_name(path);
            if (is_script(path) && path != file->path && g_hash_table_contains(paths, path) &&
                !memmem(g_bytes_get_data(text, NULL), g_bytes_get_size(text), name, strlen(name)))
                return path;
        }
    return NULL;
}

static bool is_beside(const char *path, const char *other)
{
    size_t length = (size_t)(base_name(path) - path);
    return length == (size_t)(base_name(other) - other) && strncmp(path, other, length) == 0;
}

void bundle_check_loaded(Bundle *bundle, GHashTable *paths)
{
    const char *entry = NULL;
    Deadline end = deadline_in(1);
    for (guint i = 0; bundle->manifest && i < bundle->manifest->files->len; i++) {
        const ManifestFile *file = bundle->manifest->files->pdata[i];
        if (!is_script(file->path) || !g_hash_table_contains(paths, file->path))
            continue;
        entry = file->is_entry ? file->path : entry;
        const char *lost = deadline_has_passed(end) ? NULL : find_lost_import(bundle, file, paths, end);
        if (lost)
            give_up(bundle, build_again, "%s is of another build: %.200s does not import %.200s", bundle->manifest_path,
                    file->path, lost);
    }
    if (bundle->manifest && !entry)
        give_up(bundle, build_again, "%s is of another build: the page loaded none of its entries",
                bundle->manifest_path);
    const char *unnamed = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, paths);
    for (void *path, *is_in_html; bundle->manifest && entry && g_hash_table_iter_next(&each, &path, &is_in_html);)
        if (is_in_html && is_script(path) && is_beside(path, entry) && dist_is_hashed(path) &&
            !manifest_file(bundle->manifest, path) && (!unnamed || strcmp(path, unnamed) < 0))
            unnamed = path;
    if (unnamed)
        give_up(bundle, build_again, "%s is of another build: it lacks %.200s, which the page loads",
                bundle->manifest_path, unnamed);
}
