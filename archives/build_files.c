#include "archives/build_files.h"

#include "archives/format.h"
#include "archives/hash.h"
#include "archives/pack/pack.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

BuildFiles *build_files_of_folder(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) listed = files_list(folder, error);
    if (!listed)
        return NULL;
    BuildFiles *files = g_new0(BuildFiles, 1);
    files->folder = realpath(folder, NULL);
    if (!files->folder)
        files->folder = g_canonicalize_filename(folder, NULL);
    files->paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < listed->len; i++)
        if (!pack_is_litter(listed->pdata[i]))
            g_ptr_array_add(files->paths, g_steal_pointer(&listed->pdata[i]));
    return files;
}

static BuildFiles *list_carried(const Archive *archive, GError **error)
{
    if (archive->pack) {
        BuildFiles files = {.pack = archive->pack, .paths = pack_list(archive->pack, FORMAT_BUILD_FOLDER "/")};
        return g_memdup2(&files, sizeof files);
    }
    g_autofree char *folder = g_build_filename(archive->folder, FORMAT_BUILD_FOLDER, NULL);
    return build_files_of_folder(folder, error);
}

BuildFiles *build_files_carried(const Archive *archive, GError **error)
{
    if (!archive->carries_build) {
        error_set(error, "%s carries no build; name a build's folder, or ask for a pack made with --with-build",
                  archive_location(archive));
        return NULL;
    }
    g_autoptr(BuildFiles) files = list_carried(archive, error);
    g_autofree char *digest = files ? build_files_digest(files, error) : NULL;
    if (digest && g_strcmp0(digest, archive->build_digest) == 0)
        return g_steal_pointer(&files);
    if (digest)
        error_set(error, "the build in %s is not the one that was packed: its files have changed; ask for a new copy",
                  archive_location(archive));
    return NULL;
}

void build_files_free(BuildFiles *files)
{
    if (!files)
        return;
    g_ptr_array_unref(files->paths);
    g_free(files->folder);
    g_free(files);
}

static char *full_path(const BuildFiles *files, const char *path)
{
    return g_build_filename(files->pack ? FORMAT_BUILD_FOLDER : files->folder, path, NULL);
}

/* -1 if the file is gone. */
static int64_t size_bytes(const BuildFiles *files, const char *path)
{
    g_autofree char *full = full_path(files, path);
    struct stat status;
    return files->pack ? pack_size(files->pack, full) : stat(full, &status) == 0 ? status.st_size : -1;
}

static GBytes *load(const BuildFiles *files, const char *path, GError **error)
{
    g_autofree char *full = full_path(files, path);
    char *contents;
    size_t size;
    if (size_bytes(files, path) > ARCHIVE_MAX_BODY_BYTES) {
        error_set(error, "it is past the limit of %d MB", ARCHIVE_MAX_BODY_BYTES / 1000000);
        return NULL;
    }
    if (files->pack)
        return pack_load(files->pack, full, error);
    return g_file_get_contents(full, &contents, &size, error) ? g_bytes_new_take(contents, size) : NULL;
}

GBytes *build_files_read(const BuildFiles *files, const char *path, GError **error)
{
    if (!interrupt_check(error))
        return NULL;
    g_autoptr(GError) cause = NULL;
    GBytes *bytes = load(files, path, &cause);
    if (!bytes) {
        g_autofree char *printable = log_printable(path);
        error_set(error, "cannot read the build's file %s: %s; %s", printable, cause->message,
                  g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOMEM) ? "free some memory"
                  : files->pack                                            ? "ask for a new copy of the pack"
                                                                           : "leave it out of the build");
    }
    return bytes;
}

/* A line is the fact, a space, the path and a NUL. */
static void add_line(GChecksum *sum, const char *fact, const char *path)
{
    g_autofree char *line = g_strconcat(fact, " ", path, NULL);
    g_checksum_update(sum, (const guchar *)line, (gssize)strlen(line) + 1);
}

char *build_files_listing(const BuildFiles *files)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < files->paths->len; i++) {
        g_autofree char *size = g_strdup_printf("%" G_GINT64_FORMAT, size_bytes(files, files->paths->pdata[i]));
        add_line(sum, size, files->paths->pdata[i]);
    }
    return g_strdup(g_checksum_get_string(sum));
}

char *build_files_digest(const BuildFiles *files, GError **error)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < files->paths->len; i++) {
        g_autoptr(GBytes) bytes = build_files_read(files, files->paths->pdata[i], error);
        if (!bytes)
            return NULL;
        g_autofree char *hash = hash_of_bytes(bytes);
        add_line(sum, hash, files->paths->pdata[i]);
    }
    return g_strdup(g_checksum_get_string(sum));
}

/* A few bytes of a pack can name a thousand folders. */
static size_t count_files_and_folders(const GPtrArray *paths)
{
    size_t count = paths->len;
    const char *last = "";
    for (guint i = 0; i < paths->len; last = paths->pdata[i++]) {
        const char *at = paths->pdata[i];
        for (; *at && *at == *last; last++)
            at++;
        for (; *at; at++)
            count += *at == '/';
    }
    return count;
}

static bool copy_file(GBytes *bytes, const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    size_t size = g_bytes_get_size(bytes);
    if (g_mkdir_with_parents(parent, 0700) != 0)
        return error_set(error, "%s", g_strerror(errno));
    return g_file_set_contents_full(path, size ? g_bytes_get_data(bytes, NULL) : "", (gssize)size,
                                    G_FILE_SET_CONTENTS_NONE, 0600, error);
}

bool build_files_copy(const BuildFiles *files, const char *folder, GError **error)
{
    if (count_files_and_folders(files->paths) > FILES_MAX)
        return error_set(
            error, "the carried build is past the limit of %d files and folders; ask for a pack without it", FILES_MAX);
    for (guint i = 0; i < files->paths->len; i++) {
        g_autoptr(GBytes) bytes = build_files_read(files, files->paths->pdata[i], error);
        g_autofree char *path = g_build_filename(folder, files->paths->pdata[i], NULL);
        g_autoptr(GError) cause = NULL;
        if (!bytes)
            return false;
        if (!copy_file(bytes, path, &cause)) {
            g_autofree char *printable = log_printable(cause->message);
            return error_set(error, "cannot copy the build to %s: %s; check that there is room", folder, printable);
        }
    }
    return true;
}

Staging *build_files_stage(const BuildFiles *files, GError **error)
{
    g_autoptr(Staging) staging = staging_new(g_get_tmp_dir());
    if (!staging)
        error_set(error, "cannot unpack the build in %s: %s; make room, or set TMPDIR", g_get_tmp_dir(),
                  g_strerror(errno));
    return staging && build_files_copy(files, staging->path, error) ? g_steal_pointer(&staging) : NULL;
}

void build_files_identify(Archive *archive)
{
    g_autoptr(BuildFiles) files = build_files_of_folder(archive->build_folder, NULL);
    g_free(archive->build_listing);
    g_free(archive->build_digest);
    archive->build_listing = files ? build_files_listing(files) : NULL;
    archive->build_digest = files ? build_files_digest(files, NULL) : NULL;
}
