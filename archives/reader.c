#include "archives/reader.h"

#include "archives/build_files.h"
#include "archives/format.h"
#include "archives/hash.h"
#include "archives/pack/frames.h"
#include "archives/pack/pack.h"
#include "archives/pieces.h"
#include "archives/socket.h"
#include "base/interrupt.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zstd.h>

#define MAX_STORED_BYTES ZSTD_compressBound(ARCHIVE_MAX_BODY_BYTES)
#define WHOLE_MEMBER "network" /* its reader takes an ordinary tree */

static bool check_size(int64_t size_bytes, size_t most_bytes, GError **error)
{
    if (size_bytes < 0)
        return error_set(error, "it is missing");
    return (size_t)size_bytes <= most_bytes ||
           error_set(error, "it has %zu bytes, past the limit of %zu", (size_t)size_bytes, most_bytes);
}

static bool check_file(const char *path, size_t most_bytes, GError **error)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return error_set(error, "%s", errno == ENOENT ? "it is missing" : g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(error, "it is %s", S_ISLNK(status.st_mode) ? "a symbolic link" : "not a regular file");
    return check_size(status.st_size, most_bytes, error);
}

GBytes *reader_load_file(const char *folder, const char *name, size_t most_bytes, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *contents = NULL;
    size_t size = 0;
    if (!check_file(path, most_bytes, error) || !g_file_get_contents(path, &contents, &size, error))
        return NULL;
    return g_bytes_new_take(contents, size);
}

json_t *reader_load_json(const char *folder, const char *name, GBytes **file, GError **error)
{
    *file = reader_load_file(folder, name, ARCHIVE_MAX_JSON_BYTES, error);
    return *file ? pieces_parse(*file, WHOLE_MEMBER, error) : NULL;
}

static bool check_member(const Archive *archive, const char *name, size_t most_bytes, GError **error)
{
    if (archive->pack)
        return check_size(pack_size(archive->pack, name), most_bytes, error);
    g_autofree char *path = g_build_filename(archive->folder, name, NULL);
    return check_file(path, most_bytes, error);
}

static GBytes *load_member(const Archive *archive, const char *name, size_t most_bytes, GError **error)
{
    if (!archive->pack)
        return reader_load_file(archive->folder, name, most_bytes, error);
    return check_member(archive, name, most_bytes, error) ? pack_load(archive->pack, name, error) : NULL;
}

/* Turns a cause into the user's line. */
static bool fail_damaged(const Archive *archive, const char *name, const GError *cause, GError **error)
{
    if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOMEM))
        return error_set(error, "cannot read %s/%s: %s; free some memory", archive_location(archive), name,
                         cause->message);
    if (cause->domain == G_FILE_ERROR)
        return error_set(error, "%s; an archive is readable only by its owner, so ask for a copy", cause->message);
    return error_set(error, "%s/%s is damaged: %s; copy the archive again, or record it again",
                     archive_location(archive), name, cause->message + (cause->message[0] == '.'));
}

static bool check_schema(const json_t *json, const Archive *archive, const char *name, GError **error)
{
    double version = json_number_at(json, "schemaVersion", 0);
    if (version > ARCHIVE_SCHEMA_VERSION)
        return error_set(
            error,
            "%s/%s has schemaVersion %g and this Reprise reads %d; use a newer Reprise, or record again with this one",
            archive_location(archive), name, version, ARCHIVE_SCHEMA_VERSION);
    if (version != ARCHIVE_SCHEMA_VERSION)
        return error_set(
            error,
            "%s/%s is not from Reprise: it has no valid schemaVersion; name a folder that `reprise record` wrote",
            archive_location(archive), name);
    return true;
}

typedef bool DocumentReader(const json_t *json, Archive *archive, GError **error);

/* Without `read`, it only checks the version and the limits. */
static bool read_document(Archive *archive, const char *name, DocumentReader *read, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) file = load_member(archive, name, ARCHIVE_MAX_JSON_BYTES, &cause);
    g_autoptr(json_t) json = file ? pieces_parse(file, WHOLE_MEMBER, &cause) : NULL;
    if (json && !check_schema(json, archive, name, error))
        return false;
    return (json && (!read || read(json, archive, &cause))) || fail_damaged(archive, name, cause, error);
}

static bool check_body_is_there(const Archive *archive, const char *hash, GError **error)
{
    g_autofree char *name = format_body_name(hash);
    g_autoptr(GError) cause = NULL;
    return check_member(archive, name, MAX_STORED_BYTES, &cause) || fail_damaged(archive, name, cause, error);
}

/* `list` and `index` name the item that has this body, which may be NULL. */
static bool note_body(Archive *archive, const char *hash, uint64_t size_bytes, const char *list, guint index,
                      GError **error)
{
    if (!hash)
        return true;
    const uint64_t *known = g_hash_table_lookup(archive->body_sizes, hash);
    if (!known) {
        g_hash_table_insert(archive->body_sizes, g_strdup(hash), g_memdup2(&size_bytes, sizeof size_bytes));
        return check_body_is_there(archive, hash, error);
    }
    if (*known == size_bytes)
        return true;
    g_autofree char *cause =
        g_strdup_printf("%s[%u].bodyBytes differs from an earlier entry's with that body", list, index);
    return fail_damaged(archive, FORMAT_ARCHIVE_FILE, &(GError){.message = cause}, error);
}

static bool check_bodies(Archive *archive, GError **error)
{
    g_autofree char *bodies = archive->pack ? NULL : g_build_filename(archive->folder, FORMAT_BODIES_FOLDER, NULL);
    if (bodies && g_file_test(bodies, G_FILE_TEST_IS_SYMLINK))
        return fail_damaged(archive, FORMAT_BODIES_FOLDER, &(GError){.message = "it is a symbolic link"}, error);
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        if (!note_body(archive, entry->body, entry->body_bytes, "entries", i, error))
            return false;
    }
    for (guint i = 0; i < archive->sockets->len; i++) {
        const Socket *socket = archive->sockets->pdata[i];
        if (!note_body(archive, socket->body, socket->body_bytes, "webSockets", i, error))
            return false;
    }
    return !archive->build_document || check_body_is_there(archive, archive->build_document, error);
}

static bool names_json(const char *given)
{
    return g_str_has_suffix(given, "/" FORMAT_ARCHIVE_FILE) || g_str_equal(given, FORMAT_ARCHIVE_FILE);
}

static char *find_folder(const char *given, GError **error)
{
    g_autofree char *path =
        names_json(given) && !g_file_test(given, G_FILE_TEST_IS_DIR) ? g_path_get_dirname(given) : g_strdup(given);
    g_autofree char *folder = realpath(path, NULL);
    g_autofree char *json = folder ? g_build_filename(folder, FORMAT_ARCHIVE_FILE, NULL) : NULL;
    struct stat status;
    if (json && lstat(json, &status) == 0)
        return g_steal_pointer(&folder);
    if (errno == EACCES)
        error_set(error, "cannot open the archive %s: only its owner may read it; ask for a copy", given);
    else
        error_set(error, "%s is not an archive: %s; name the folder that `reprise record` wrote, or its pack", given,
                  folder ? "it has no " FORMAT_ARCHIVE_FILE : g_strerror(errno));
    return NULL;
}

char *reader_identity(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, FORMAT_ARCHIVE_FILE, NULL);
    struct stat status = {0};
    (void)stat(path, &status);
    return g_strdup_printf("%lu %ld.%ld", status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

static bool locate(Archive *archive, const char *given, GError **error)
{
    g_autofree char *real = realpath(given, NULL);
    bool is_file = g_file_test(given, G_FILE_TEST_EXISTS) && !g_file_test(given, G_FILE_TEST_IS_DIR);
    if (!is_file || (names_json(given) && !pack_is_zstd(given))) {
        archive->folder = find_folder(given, error);
        archive->identity = archive->folder ? reader_identity(archive->folder) : NULL;
        return archive->folder;
    }
    staging_sweep(g_get_tmp_dir()); /* a killed replay may have left the build of a pack there */
    archive->pack_file = real ? g_steal_pointer(&real) : g_canonicalize_filename(given, NULL);
    archive->pack = pack_open(given, error);
    return archive->pack;
}

/* An archive still works when its user has deleted the build from it. */
static bool has_build(const Archive *archive)
{
    if (archive->pack) {
        g_autoptr(GPtrArray) paths = pack_list(archive->pack, FORMAT_BUILD_FOLDER "/");
        return paths->len;
    }
    g_autofree char *path = g_build_filename(archive->folder, FORMAT_BUILD_FOLDER, NULL);
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

typedef struct {
    Archive *archive;
    DocumentReader *read;
} TimingJob;

/* Fills only the runs. Returns the error, if any. */
static void *read_timing(void *data)
{
    const TimingJob *job = data;
    GError *error = NULL;
    read_document(job->archive, FORMAT_TIMING_FILE, job->read, &error);
    return error;
}

static Archive *open_archive(const char *path, DocumentReader *read_runs, GError **error)
{
    g_autoptr(Archive) archive = archive_new();
    if (!locate(archive, path, error))
        return NULL;
    /* With every request once for each run, timing.json takes as long as all the rest. */
    TimingJob job = {archive, read_runs};
    GThread *timing = g_thread_new("timing", read_timing, &job);
    bool read = read_document(archive, FORMAT_ARCHIVE_FILE, format_read_archive, error) && check_bodies(archive, error);
    g_autoptr(GError) timing_error = g_thread_join(timing);
    archive->carries_build = archive->carries_build && has_build(archive);
    if (read && !timing_error)
        return g_steal_pointer(&archive);
    if (read)
        g_propagate_error(error, g_steal_pointer(&timing_error));
    return NULL;
}

Archive *archive_open(const char *path, GError **error)
{
    return open_archive(path, format_read_timing, error);
}

Archive *archive_open_without_runs(const char *path, GError **error)
{
    return open_archive(path, NULL, error);
}

/* Never makes more bytes than the archive declared, whatever the frame asks for. */
static GBytes *decompress(GBytes *stored, const uint64_t *declared_bytes, GError **error)
{
    uint64_t size = declared_bytes ? *declared_bytes
                                   : ZSTD_getFrameContentSize(g_bytes_get_data(stored, NULL), g_bytes_get_size(stored));
    if (size <= ARCHIVE_MAX_BODY_BYTES)
        return frames_unpack(stored, size, error);
    error_set(error, "it is not a zstd frame of at most %d MB", ARCHIVE_MAX_BODY_BYTES / 1000000);
    return NULL;
}

GBytes *reader_stored_body(const Archive *archive, const char *hash, GBytes **decoded, GError **error)
{
    if (!format_is_hash(hash)) {
        error_set(error, "a body's name must be a SHA-256 in lower-case hex; record the archive again");
        return NULL;
    }
    g_autofree char *name = format_body_name(hash);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) stored = load_member(archive, name, MAX_STORED_BYTES, &cause);
    g_autoptr(GBytes) body = stored ? decompress(stored, g_hash_table_lookup(archive->body_sizes, hash), &cause) : NULL;
    g_autofree char *actual = body ? hash_of_bytes(body) : NULL;
    if (actual && g_str_equal(actual, hash)) {
        *decoded = g_steal_pointer(&body);
        return g_steal_pointer(&stored);
    }
    fail_damaged(archive, name, cause ? cause : &(GError){.message = "its content does not match its name"}, error);
    return NULL;
}

GBytes *archive_read_body(const Archive *archive, const char *hash, GError **error)
{
    GBytes *body = NULL;
    g_bytes_unref(reader_stored_body(archive, hash, &body, error));
    return body;
}

static void add_once(GPtrArray *hashes, GHashTable *seen, char *hash)
{
    if (hash && g_hash_table_add(seen, hash))
        g_ptr_array_add(hashes, hash);
}

GPtrArray *reader_named_bodies(const Archive *archive)
{
    GPtrArray *hashes = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < archive->entries->len; i++)
        add_once(hashes, seen, ((Entry *)archive->entries->pdata[i])->body);
    for (guint i = 0; i < archive->sockets->len; i++)
        add_once(hashes, seen, ((Socket *)archive->sockets->pdata[i])->body);
    add_once(hashes, seen, archive->build_document);
    return hashes;
}

bool archive_check_bodies(const Archive *archive, GError **error)
{
    g_autoptr(GPtrArray) hashes = reader_named_bodies(archive);
    for (guint i = 0; i < hashes->len; i++) {
        g_autoptr(GBytes) body = interrupt_check(error) ? archive_read_body(archive, hashes->pdata[i], error) : NULL;
        if (!body)
            return false;
    }
    g_autoptr(BuildFiles) build = archive->carries_build ? build_files_carried(archive, error) : NULL;
    return build || !archive->carries_build;
}
