#include "archives/reader.h"

#include "archives/format.h"
#include "archives/hash.h"
#include "archives/socket.h"
#include "base/interrupt.h"
#include "base/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zstd.h>

static bool check_file(const char *path, size_t most_bytes, GError **error)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return error_set(error, "%s", errno == ENOENT ? "it is missing" : g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(error, "it is %s", S_ISLNK(status.st_mode) ? "a symbolic link" : "not a regular file");
    if ((size_t)status.st_size > most_bytes)
        return error_set(error, "it has %zu bytes, past the limit of %zu", (size_t)status.st_size, most_bytes);
    return true;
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

json_t *reader_load_json(const char *folder, const char *name, GError **error)
{
    g_autoptr(GBytes) bytes = reader_load_file(folder, name, ARCHIVE_MAX_JSON_BYTES, error);
    if (!bytes)
        return NULL;
    size_t size;
    const char *text = g_bytes_get_data(bytes, &size);
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t fault;
    g_autoptr(json_t) json = json_loadb(size ? text + mark : "", size - mark, 0, &fault);
    if (json_is_object(json))
        return g_steal_pointer(&json);
    if (json) {
        error_set(error, "it is not a JSON object");
    } else {
        g_autofree char *cause = log_printable(fault.text);
        error_set(error, "line %d, column %d: %s", fault.line, fault.column, cause);
    }
    return NULL;
}

/* Turns a cause into the user's line. */
static bool fail_damaged(const Archive *archive, const char *name, const GError *cause, GError **error)
{
    if (cause->domain == G_FILE_ERROR)
        return error_set(error, "%s; an archive is readable only by its owner, so ask for a copy", cause->message);
    return error_set(error, "%s/%s is damaged: %s; copy the archive again, or record it again", archive->folder, name,
                     cause->message + (cause->message[0] == '.'));
}

static bool check_schema(const json_t *json, const Archive *archive, const char *name, GError **error)
{
    double version = json_number_at(json, "schemaVersion", 0);
    if (version > ARCHIVE_SCHEMA_VERSION)
        return error_set(
            error,
            "%s/%s has schemaVersion %g and this Reprise reads %d; use a newer Reprise, or record again with this one",
            archive->folder, name, version, ARCHIVE_SCHEMA_VERSION);
    if (version != ARCHIVE_SCHEMA_VERSION)
        return error_set(
            error,
            "%s/%s is not from Reprise: it has no valid schemaVersion; name a folder that `reprise record` wrote",
            archive->folder, name);
    return true;
}

typedef bool DocumentReader(const json_t *json, Archive *archive, GError **error);

static bool read_document(Archive *archive, const char *name, DocumentReader *read, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) json = reader_load_json(archive->folder, name, &cause);
    if (json && !check_schema(json, archive, name, error))
        return false;
    return (json && read(json, archive, &cause)) || fail_damaged(archive, name, cause, error);
}

static char *body_name(const char *hash)
{
    return g_strconcat(FORMAT_BODIES_FOLDER "/", hash, FORMAT_BODY_SUFFIX, NULL);
}

static bool check_body_is_there(const Archive *archive, const char *hash, GError **error)
{
    g_autofree char *name = body_name(hash);
    g_autofree char *path = g_build_filename(archive->folder, name, NULL);
    g_autoptr(GError) cause = NULL;
    return check_file(path, ZSTD_compressBound(ARCHIVE_MAX_BODY_BYTES), &cause) ||
           fail_damaged(archive, name, cause, error);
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
    g_autofree char *bodies = g_build_filename(archive->folder, FORMAT_BODIES_FOLDER, NULL);
    if (g_file_test(bodies, G_FILE_TEST_IS_SYMLINK))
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

static char *find_folder(const char *given, GError **error)
{
    bool names_json = g_str_has_suffix(given, "/" FORMAT_ARCHIVE_FILE) || g_str_equal(given, FORMAT_ARCHIVE_FILE);
    g_autofree char *path =
        names_json && !g_file_test(given, G_FILE_TEST_IS_DIR) ? g_path_get_dirname(given) : g_strdup(given);
    g_autofree char *folder = realpath(path, NULL);
    g_autofree char *json = folder ? g_build_filename(folder, FORMAT_ARCHIVE_FILE, NULL) : NULL;
    struct stat status;
    if (json && lstat(json, &status) == 0)
        return g_steal_pointer(&folder);
    if (errno == EACCES)
        error_set(error, "cannot open the archive %s: only its owner may read it; ask for a copy", given);
    else
        error_set(error, "%s is not an archive: %s; name the folder that `reprise record` wrote", given,
                  !folder            ? g_strerror(errno)
                  : errno == ENOTDIR ? "it is a file"
                                     : "it has no " FORMAT_ARCHIVE_FILE);
    return NULL;
}

char *reader_identity(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, FORMAT_ARCHIVE_FILE, NULL);
    struct stat status = {0};
    (void)stat(path, &status);
    return g_strdup_printf("%lu %ld.%ld", status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

/* Fills only the runs. Returns the error, if any. */
static void *read_timing(void *archive)
{
    GError *error = NULL;
    read_document(archive, FORMAT_TIMING_FILE, format_read_timing, &error);
    return error;
}

Archive *archive_open(const char *folder, GError **error)
{
    g_autoptr(Archive) archive = archive_new();
    archive->folder = find_folder(folder, error);
    if (!archive->folder)
        return NULL;
    archive->identity = reader_identity(archive->folder);
    /* With every request once for each run, timing.json takes as long as all the rest. */
    GThread *timing = g_thread_new("timing", read_timing, archive);
    bool read = read_document(archive, FORMAT_ARCHIVE_FILE, format_read_archive, error) && check_bodies(archive, error);
    g_autoptr(GError) timing_error = g_thread_join(timing);
    if (read && !timing_error)
        return g_steal_pointer(&archive);
    if (read)
        g_propagate_error(error, g_steal_pointer(&timing_error));
    return NULL;
}

/* Never makes more bytes than the archive declared, whatever the frame asks for. */
static GBytes *decompress(GBytes *packed, const uint64_t *declared_bytes, GError **error)
{
    size_t packed_size;
    const void *data = g_bytes_get_data(packed, &packed_size);
    uint64_t size = declared_bytes ? *declared_bytes : ZSTD_getFrameContentSize(data, packed_size);
    g_autofree char *plain = size <= ARCHIVE_MAX_BODY_BYTES ? g_try_malloc(size + 1) : NULL;
    if (!plain) {
        error_set(error, "it is not a zstd frame of at most %d MB", ARCHIVE_MAX_BODY_BYTES / 1000000);
        return NULL;
    }
    size_t made = ZSTD_decompress(plain, size, data, packed_size);
    if (made != size) {
        error_set(error, "it does not unpack to its %zu bytes (%s)", (size_t)size,
                  ZSTD_isError(made) ? ZSTD_getErrorName(made) : "too short");
        return NULL;
    }
    plain[size] = '\0';
    return g_bytes_new_take(g_steal_pointer(&plain), size);
}

GBytes *archive_read_body(const Archive *archive, const char *hash, GError **error)
{
    if (!format_is_hash(hash)) {
        error_set(error, "a body's name must be a SHA-256 in lower-case hex; record the archive again");
        return NULL;
    }
    g_autofree char *name = body_name(hash);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) packed =
        reader_load_file(archive->folder, name, ZSTD_compressBound(ARCHIVE_MAX_BODY_BYTES), &cause);
    g_autoptr(GBytes) body = packed ? decompress(packed, g_hash_table_lookup(archive->body_sizes, hash), &cause) : NULL;
    g_autofree char *actual = body ? hash_of_bytes(body) : NULL;
    if (actual && g_str_equal(actual, hash))
        return g_steal_pointer(&body);
    fail_damaged(archive, name, cause ? cause : &(GError){.message = "its content does not match its name"}, error);
    return NULL;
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
    return true;
}
