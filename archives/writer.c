/* The new archive grows in a hidden folder beside its place, and the two are exchanged in one step. The writer holds a
 * lock on that folder, which the kernel drops when the writer dies: an unlocked one is litter. */
#include "archives/writer.h"

#include "archives/destination.h"
#include "archives/format.h"
#include "archives/hash.h"
#include "archives/reader.h"
#include "base/files.h"
#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define STAGING_PREFIX ".reprise-staging-"

/* Syncing a file takes milliseconds. Syncing the file system takes one wait, but for other programs' data too. */
enum { MOST_SYNCED_ALONE = 100 };

struct ArchiveWriter {
    char *folder, *parent;
    char *staging; /* NULL once it is gone */
    int lock;
    GHashTable *body_sizes; /* hash to uint64_t * */
    guint files_written;
    const Archive *source; /* whose bodies are taken over, or NULL */
    char *replaced;        /* the identity of the source, if it is the archive in `folder` */
};

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static void remove_stale_staging(const char *parent)
{
    g_autoptr(GDir) listing = g_dir_open(parent, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, STAGING_PREFIX))
            continue;
        g_autofree char *path = g_build_filename(parent, name, NULL);
        int fd = open_folder(path);
        if (fd < 0)
            continue;
        struct stat status;
        if (fstat(fd, &status) == 0 && status.st_uid == geteuid() && flock(fd, LOCK_EX | LOCK_NB) == 0)
            files_remove_tree(path);
        close(fd);
    }
}

static bool make_staging(ArchiveWriter *writer, GError **error)
{
    g_autofree char *staging = g_build_filename(writer->parent, STAGING_PREFIX "XXXXXX", NULL);
    remove_stale_staging(writer->parent);
    if (g_mkdir_with_parents(writer->parent, 0700) == 0 && g_mkdtemp_full(staging, 0700)) {
        writer->staging = g_steal_pointer(&staging);
        writer->lock = open_folder(writer->staging);
    }
    if (writer->lock < 0 || mkdirat(writer->lock, FORMAT_BODIES_FOLDER, 0700) != 0)
        return error_set(error, "cannot write in %s: %s; give another --out", writer->parent, g_strerror(errno));
    flock(writer->lock, LOCK_EX); /* where locks do not work, nobody takes the folder for litter either */
    return true;
}

ArchiveWriter *archive_writer_new(const char *folder, GError **error)
{
    g_autoptr(ArchiveWriter) writer = g_new0(ArchiveWriter, 1);
    writer->lock = -1;
    writer->body_sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    writer->folder = destination_resolve(folder, error);
    if (!writer->folder)
        return NULL;
    writer->parent = g_path_get_dirname(writer->folder);
    return make_staging(writer, error) ? g_steal_pointer(&writer) : NULL;
}

void archive_writer_free(ArchiveWriter *writer)
{
    if (!writer)
        return;
    if (writer->staging)
        files_remove_tree(writer->staging);
    if (writer->lock >= 0)
        close(writer->lock);
    g_hash_table_unref(writer->body_sizes);
    g_free(writer->replaced);
    g_free(writer->staging);
    g_free(writer->parent);
    g_free(writer->folder);
    g_free(writer);
}

static bool write_file(ArchiveWriter *writer, const char *name, const char *data, size_t size, GError **error)
{
    g_autofree char *path = g_build_filename(writer->staging, name, NULL);
    g_autoptr(GError) cause = NULL;
    GFileSetContentsFlags flags =
        ++writer->files_written <= MOST_SYNCED_ALONE ? G_FILE_SET_CONTENTS_DURABLE : G_FILE_SET_CONTENTS_NONE;
    return g_file_set_contents_full(path, data, (gssize)size, flags, 0600, &cause) ||
           error_set(error, "%s; make room, or give another --out", cause->message);
}

static char *body_file(const char *hash)
{
    return g_strconcat(FORMAT_BODIES_FOLDER "/", hash, FORMAT_BODY_SUFFIX, NULL);
}

char *archive_writer_add_body(ArchiveWriter *writer, GBytes *body, GError **error)
{
    uint64_t size = g_bytes_get_size(body);
    if (size > ARCHIVE_MAX_BODY_BYTES) {
        error_set(error, "a response is past the limit of %d MB; keep it out with --block",
                  ARCHIVE_MAX_BODY_BYTES / 1000000);
        return NULL;
    }
    g_autofree char *hash = hash_of_bytes(body);
    if (g_hash_table_contains(writer->body_sizes, hash))
        return g_steal_pointer(&hash);
    size_t room = ZSTD_compressBound(size);
    g_autofree char *packed = g_malloc(room);
    size_t packed_size = ZSTD_compress(packed, room, g_bytes_get_data(body, NULL), size, ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(packed_size)) {
        error_set(error, "cannot compress a response: %s; free some memory", ZSTD_getErrorName(packed_size));
        return NULL;
    }
    g_autofree char *name = body_file(hash);
    if (!write_file(writer, name, packed, packed_size, error))
        return NULL;
    g_hash_table_insert(writer->body_sizes, g_strdup(hash), g_memdup2(&size, sizeof size));
    return g_steal_pointer(&hash);
}

static bool check_not_replaced(const ArchiveWriter *writer, GError **error)
{
    g_autofree char *identity = reader_identity(writer->folder);
    return !writer->replaced || g_str_equal(identity, writer->replaced) ||
           error_set(error, "%s was changed by something else meanwhile, so nothing was written; run this again",
                     writer->folder);
}

bool archive_writer_keep_bodies(ArchiveWriter *writer, const Archive *source, GError **error)
{
    writer->source = source;
    if (g_strcmp0(source->folder, writer->folder) == 0)
        writer->replaced = source->identity ? g_strdup(source->identity) : reader_identity(writer->folder);
    return check_not_replaced(writer, error);
}

/* A body never changes, so an archive can share its file with the one that it replaces. */
static bool keep_body(ArchiveWriter *writer, const char *hash, GError **error)
{
    const uint64_t *size = g_hash_table_lookup(writer->source->body_sizes, hash);
    g_autofree char *name = body_file(hash), *old = g_build_filename(writer->folder, name, NULL);
    if (size && writer->replaced && linkat(AT_FDCWD, old, writer->lock, name, 0) == 0) {
        g_hash_table_insert(writer->body_sizes, g_strdup(hash), g_memdup2(size, sizeof *size));
        return true;
    }
    g_autoptr(GBytes) body = archive_read_body(writer->source, hash, error);
    g_autofree char *stored = body ? archive_writer_add_body(writer, body, error) : NULL;
    return stored;
}

static bool keep_named_bodies(ArchiveWriter *writer, const Archive *archive, GError **error)
{
    g_autoptr(GPtrArray) hashes = reader_named_bodies(archive);
    for (guint i = 0; i < hashes->len; i++)
        if (!g_hash_table_contains(writer->body_sizes, hashes->pdata[i]) &&
            (!interrupt_check(error) || !keep_body(writer, hashes->pdata[i], error)))
            return false;
    return true;
}

static bool write_json(ArchiveWriter *writer, const char *name, const json_t *json, size_t layout, GError **error)
{
    g_autofree char *text = json_dumps(json, layout | JSON_PLAIN_NUMBERS);
    g_autofree char *lines = g_strconcat(text, "\n", NULL);
    return lines ? write_file(writer, name, lines, strlen(lines), error)
                 : error_set(error, "cannot write %s; free some memory", name);
}

static bool write_documents(ArchiveWriter *writer, const Archive *archive, GError **error)
{
    g_autoptr(json_t) json = format_write_archive(archive);
    g_autoptr(json_t) timing = format_write_timing(archive);
    g_autofree char *handoff = format_handoff(archive);
    return write_json(writer, FORMAT_ARCHIVE_FILE, json, JSON_INDENT(1), error) &&
           write_json(writer, FORMAT_TIMING_FILE, timing, JSON_COMPACT, error) &&
           write_file(writer, FORMAT_HANDOFF_FILE, handoff, strlen(handoff), error);
}

static void drop_unnamed_bodies(const ArchiveWriter *writer, const Archive *read_back)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, writer->body_sizes);
    for (void *hash; g_hash_table_iter_next(&each, &hash, NULL);) {
        if (g_hash_table_contains(read_back->body_sizes, hash) || g_strcmp0(read_back->build_document, hash) == 0)
            continue;
        g_autofree char *name = body_file(hash);
        unlinkat(writer->lock, name, 0);
    }
}

static bool finish_staging(const ArchiveWriter *writer, GError **error)
{
    g_autoptr(Archive) read_back = archive_open(writer->staging, error);
    if (!read_back) {
        g_prefix_error(error, "the recording was not kept, as it could not be read back: ");
        return false;
    }
    drop_unnamed_bodies(writer, read_back);
    return writer->files_written <= MOST_SYNCED_ALONE || syncfs(writer->lock) == 0 ||
           error_set(error, "cannot write in %s: %s; make room, or give another --out", writer->parent,
                     g_strerror(errno));
}

/* Some file systems cannot sync a folder, which is no reason to lose a recording. */
static void sync_folder(const char *parent, const char *name)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    int fd = open_folder(path);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

/* For a file system that cannot exchange, such as NFS. Between the steps, the old archive is whole beside its place. */
static bool replace_in_two_steps(const ArchiveWriter *writer)
{
    g_autofree char *aside = g_strdup_printf("%s.old-%08x", writer->folder, g_random_int());
    if (rename(writer->folder, aside) != 0)
        return false;
    if (rename(writer->staging, writer->folder) == 0) {
        files_remove_tree(aside);
        return true;
    }
    int cause = errno;
    rename(aside, writer->folder);
    errno = cause;
    return false;
}

static bool put_in_place(ArchiveWriter *writer, GError **error)
{
    sync_folder(writer->staging, FORMAT_BODIES_FOLDER);
    sync_folder(writer->staging, NULL);
    bool placed = rename(writer->staging, writer->folder) == 0;
    if (!placed && (errno == ENOTEMPTY || errno == EEXIST))
        placed = renameat2(AT_FDCWD, writer->staging, AT_FDCWD, writer->folder, RENAME_EXCHANGE) == 0 ||
                 replace_in_two_steps(writer);
    if (!placed)
        return error_set(error, "cannot replace %s: %s; give another --out", writer->folder, g_strerror(errno));
    sync_folder(writer->parent, NULL);
    files_remove_tree(writer->staging);
    g_clear_pointer(&writer->staging, g_free);
    return true;
}

bool archive_writer_commit(ArchiveWriter *writer, Archive *archive, GError **error)
{
    if (writer->source && (!check_not_replaced(writer, error) || !keep_named_bodies(writer, archive, error)))
        return false;
    g_clear_pointer(&archive->pack_file, g_free);
    g_clear_pointer(&archive->identity, g_free);
    g_free(archive->folder);
    archive->folder = g_strdup(writer->folder);
    g_hash_table_unref(archive->body_sizes);
    archive->body_sizes = g_hash_table_ref(writer->body_sizes);
    for (guint i = 0; i < archive->entries->len; i++) {
        Entry *entry = archive->entries->pdata[i];
        const uint64_t *size = entry->body ? g_hash_table_lookup(writer->body_sizes, entry->body) : NULL;
        if (size)
            entry->body_bytes = *size;
    }
    network_clamp(archive->network);
    /* The folder is checked again because a recording takes long enough for someone to put a file in it. */
    return write_documents(writer, archive, error) && finish_staging(writer, error) &&
           check_not_replaced(writer, error) && destination_check_replaceable(writer->folder, error) &&
           put_in_place(writer, error);
}
