#include "archives/destination.h"

#include "archives/build_files.h"
#include "archives/format.h"
#include "archives/reader.h"
#include "archives/writer.h"
#include "base/log.h"
#include "base/url.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_NAME_BYTES = 100, MAX_HANDOFF_BYTES = 4 * 1000 * 1000 };

/* In place. */
static char *tidy_name(char *name)
{
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._", '-');
    size_t length = MIN(strlen(name), MAX_NAME_BYTES);
    while (length > 0 && !g_ascii_isalnum(name[length - 1]))
        length--;
    name[length] = '\0';
    return name;
}

char *archive_default_folder(const char *url, GError **error)
{
    return archive_variant_folder(url, NULL, error);
}

char *archive_variant_folder(const char *url, const char *variant, GError **error)
{
    g_autoptr(GUri) uri = url_parse(url);
    if (!uri) {
        error_set(error, "cannot name a folder after this URL; give --out");
        return NULL;
    }
    /* Anyone can make this name first in a shared temporary folder. */
    g_autofree char *parent = g_strdup_printf("%s/reprise-%u", g_get_tmp_dir(), geteuid());
    struct stat status;
    if ((mkdir(parent, 0700) != 0 && errno != EEXIST) || lstat(parent, &status) != 0) {
        error_set(error, "cannot make %s: %s; give --out", parent, g_strerror(errno));
        return NULL;
    }
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 077)) {
        error_set(error, "%s is not a folder that is yours alone; remove it, or give --out", parent);
        return NULL;
    }
    g_autofree char *port = g_uri_get_port(uri) < 0 ? g_strdup("") : g_strdup_printf("-%d", g_uri_get_port(uri));
    g_autofree char *name = g_strconcat(g_uri_get_host(uri), port, g_uri_get_path(uri), NULL);
    g_autofree char *suffix = g_strconcat(variant ? "-" : "", variant, NULL);
    g_autofree char *whole = g_strconcat(*tidy_name(name) ? name : "site", tidy_name(suffix), NULL);
    return g_build_filename(parent, whole, NULL);
}

char *destination_real_path(const char *given, GError **error)
{
    g_autofree char *existing = g_strdup(given);
    g_autoptr(GString) rest = g_string_new(".");
    for (;;) {
        for (size_t length = strlen(existing); length > 1 && existing[length - 1] == '/'; length--)
            existing[length - 1] = '\0';
        g_autofree char *real = realpath(existing, NULL);
        if (real)
            return g_canonicalize_filename(rest->str, real);
        int cause = errno;
        if (cause != ENOENT || g_file_test(existing, G_FILE_TEST_IS_SYMLINK) || g_str_equal(existing, ".") ||
            !*existing) {
            error_set(error, "cannot write to '%s': %s; give another --out", given, g_strerror(cause));
            return NULL;
        }
        g_autofree char *name = g_path_get_basename(existing), *child = existing;
        g_string_prepend(g_string_prepend_c(rest, '/'), name);
        existing = g_path_get_dirname(child);
    }
}

char *destination_git_tree(const char *path)
{
    g_autofree char *folder = g_strdup(path);
    for (char *end = folder + strlen(folder); end; end = strrchr(folder, '/')) {
        *end = '\0';
        g_autofree char *git = g_strconcat(folder, "/.git", NULL);
        if (g_file_test(git, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

static bool check_outside_git(const char *path, GError **error)
{
    g_autofree char *tree = destination_git_tree(path);
    return !tree ||
           error_set(error,
                     "%s is in the git work tree %s/, and an archive holds private data; give an --out outside it",
                     path, tree);
}

/* The folder itself is exchanged. That cannot be done to a mount point, and would strand a shell that stands in it. */
static bool check_exchangeable(const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    struct stat status, above, current;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return true;
    bool is_current = stat(".", &current) == 0 && current.st_dev == status.st_dev && current.st_ino == status.st_ino;
    if (is_current || (stat(parent, &above) == 0 && above.st_dev != status.st_dev))
        return error_set(error, "%s is %s, which cannot be replaced; give --out a new folder, such as %s/archive", path,
                         is_current ? "the current folder" : "a mount point", path);
    return true;
}

char *destination_resolve(const char *folder, GError **error)
{
    g_autofree char *path = destination_real_path(folder, error);
    if (path && check_outside_git(path, error) && destination_check_replaceable(path, error) &&
        check_exchangeable(path, error))
        return g_steal_pointer(&path);
    return NULL;
}

/* A damaged archive is known by its HANDOFF.txt, so that "record again" works on it. */
static bool is_archive(const char *path, char **carried_digest)
{
    g_autoptr(GBytes) file = NULL;
    g_autoptr(json_t) json = reader_load_json(path, FORMAT_ARCHIVE_FILE, &file, NULL);
    const json_t *build = json_object_get(json, "build");
    *carried_digest = json_is_true(json_object_get(build, "carried")) ? g_strdup(json_text_at(build, "digest")) : NULL;
    if (json)
        return g_strcmp0(json_text_at(json_object_get(json, "recordedWith"), "tool"), FORMAT_TOOL) == 0;
    g_autoptr(GBytes) handoff = reader_load_file(path, FORMAT_HANDOFF_FILE, MAX_HANDOFF_BYTES, NULL);
    return handoff && g_bytes_get_size(handoff) &&
           g_str_has_prefix(g_bytes_get_data(handoff, NULL), FORMAT_HANDOFF_TITLE);
}

static bool is_top_file(const char *name)
{
    return g_strv_contains((const char *const[]){FORMAT_ARCHIVE_FILE, FORMAT_TIMING_FILE, FORMAT_HANDOFF_FILE, NULL},
                           name);
}

static bool is_body_file(const char *name)
{
    g_autofree char *hash = g_strndup(name, strcspn(name, "."));
    return format_is_hash(hash) && g_str_equal(name + strlen(hash), FORMAT_BODY_SUFFIX);
}

static bool check_only_ours(const char *folder, bool (*is_our_file)(const char *name), const char *const *our_folders,
                            GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR) ? !g_strv_contains(our_folders, name) : !is_our_file(name)) {
            g_autofree char *printable = log_printable(path);
            return error_set(error,
                             "%s is not part of the archive and would be lost; move it away, or give another --out",
                             printable);
        }
    }
    return true;
}

/* Once its user has built into it, the carried build is theirs. */
static bool has_build_as_carried(const char *path, const char *carried_digest)
{
    g_autofree char *folder = g_build_filename(path, FORMAT_BUILD_FOLDER, NULL);
    g_autoptr(BuildFiles) files = carried_digest ? build_files_of_folder(folder, NULL) : NULL;
    g_autofree char *digest = files ? build_files_digest(files, NULL) : NULL;
    return digest && g_str_equal(digest, carried_digest);
}

bool destination_check_replaceable(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    if (!listing)
        return error_set(error, "%s is not a folder that you can read; give --out a new or empty folder", path);
    if (!g_dir_read_name(listing))
        return true;
    g_autofree char *carried_digest = NULL;
    if (!is_archive(path, &carried_digest))
        return error_set(error, "%s is not empty and is not an archive; give --out a new or empty folder", path);
    g_autofree char *bodies = g_build_filename(path, FORMAT_BODIES_FOLDER, NULL);
    bool carries_build = has_build_as_carried(path, carried_digest);
    const char *const folders[] = {FORMAT_BODIES_FOLDER, carries_build ? FORMAT_BUILD_FOLDER : NULL, NULL};
    return check_only_ours(path, is_top_file, folders, error) &&
           check_only_ours(bodies, is_body_file, (const char *const[]){NULL}, error);
}
