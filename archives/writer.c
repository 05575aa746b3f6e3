/* The new archive grows in a hidden folder beside its place, and the two are exchanged in one step. */
#include "archives/writer.h"

#include "archives/build_files.h"
#include "archives/destination.h"
#include "archives/format.h"
#include "archives/hash.h"
#include "archives/pack/pack.h"
#include "archives/reader.h"
#include "base/files.h"
#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

/* Syncing a file takes milliseconds. Syncing the file system takes one wait, but for other programs' data too. */
enum { MOST_SYNCED_ALONE = 100 };

struct ArchiveWriter {
    char *folder, *parent;
    Staging *staging;       /* NULL once it is gone */
    GHashTable *body_sizes; /* hash to uint64_t * */
    guint files_written;
    const Archive *source; /* whose bodies are taken over, or NULL */
    char *replaced;        /* the identity of the source, if it is the archive in `folder` */
};

static bool make_staging(ArchiveWriter *writer, GError **error)
{
    writer->staging = staging_new(writer->parent);
    return (writer->staging && mkdirat(writer->staging->fd, FORMAT_BODIES_FOLDER, 0700) == 0) ||
           error_set(error, "cannot write in %s: %s; give another --out", writer->parent, g_strerror(errno));
}

ArchiveWriter *archive_writer_new(const char *folder, GError **error)
{
    g_autoptr(ArchiveWriter) writer = g_new0(ArchiveWriter, 1);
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
    staging_free(writer->staging);
    g_hash_table_unref(writer->body_sizes);
    g_free(writer->replaced);
    g_free(writer->parent);
    g_free(writer->folder);
    g_free(writer);
}

static bool write_file(ArchiveWriter *writer, const char *name, const char *data, size_t size, GError **error)
{
    g_autofree char *path = g_build_filename(writer->staging->path, name, NULL);
    g_autoptr(GError) cause = NULL;
    GFileSetContentsFlags flags =
        ++writer->files_written <= MOST_SYNCED_ALONE ? G_FILE_SET_CONTENTS_DURABLE : G_FILE_SET_CONTENTS_NONE;
    return g_file_set_contents_full(path, data, (gssize)size, flags, 0600, &cause) ||
           error_set(error, "%s; make room, or give another --out", cause->message);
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
    g_autofree char *name = format_body_name(hash);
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
    g_autofree char *name = format_body_name(hash), *old = g_build_filename(writer->folder, name, NULL);
    if (size && writer->replaced && linkat(AT_FDCWD, old, writer->staging->fd, name, 0) == 0) {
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

/* A new recording keeps the old one's build if it was made with it. */
static bool keep_build(ArchiveWriter *writer, Archive *archive, GError **error)
{
    const Archive *source = writer->source;
    g_autofree char *old = g_build_filename(writer->folder, FORMAT_BUILD_FOLDER, NULL);
    archive->carries_build = source ? source->carries_build : g_strcmp0(archive->build_folder, old) == 0;
    if (!archive->carries_build)
        return true;
    g_autoptr(BuildFiles) files = source ? build_files_carried(source, error) : build_files_of_folder(old, error);
    g_autofree char *new = g_build_filename(writer->staging->path, FORMAT_BUILD_FOLDER, NULL);
    if (source && source != archive) {
        g_free(archive->build_digest);
        archive->build_digest = g_strdup(source->build_digest);
    }
    writer->files_written += MOST_SYNCED_ALONE; /* the copy syncs none */
    return files && build_files_copy(files, new, error);
}

/* Takes `text`. */
static bool write_text(ArchiveWriter *writer, const char *name, char *text, GError **error)
{
    g_autofree char *owned = text;
    return owned ? write_file(writer, name, owned, strlen(owned), error)
                 : error_set(error, "cannot write %s; free some memory", name);
}

static bool write_documents(ArchiveWriter *writer, const Archive *archive, GError **error)
{
    return write_text(writer, FORMAT_ARCHIVE_FILE, format_archive_text(archive), error) &&
           write_text(writer, FORMAT_TIMING_FILE, format_timing_text(archive), error) &&
           write_text(writer, FORMAT_HANDOFF_FILE, format_handoff(archive), error);
}

static void drop_unnamed_bodies(const ArchiveWriter *writer, const Archive *read_back)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, writer->body_sizes);
    for (void *hash; g_hash_table_iter_next(&each, &hash, NULL);) {
        if (g_hash_table_contains(read_back->body_sizes, hash) || g_strcmp0(read_back->build_document, hash) == 0)
            continue;
        g_autofree char *name = format_body_name(hash);
        unlinkat(writer->staging->fd, name, 0);
    }
}

static bool finish_staging(const ArchiveWriter *writer, GError **error)
{
    g_autoptr(Archive) read_back = archive_open(writer->staging->path, error);
    if (!read_back) {
        g_prefix_error(error, "the recording was not kept, as it could not be read back: ");
        return false;
    }
    drop_unnamed_bodies(writer, read_back);
    return writer->files_written <= MOST_SYNCED_ALONE || syncfs(writer->staging->fd) == 0 ||
           error_set(error, "cannot write in %s: %s; make room, or give another --out", writer->parent,
                     g_strerror(errno));
}

/* Some file systems cannot sync a folder, which is no reason to lose a recording. */
static void sync_folder(const char *parent, const char *name)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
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
    if (rename(writer->staging->path, writer->folder) == 0) {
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
    sync_folder(writer->staging->path, FORMAT_BODIES_FOLDER);
    sync_folder(writer->staging->path, NULL);
    bool placed = rename(writer->staging->path, writer->folder) == 0;
    if (!placed && (errno == ENOTEMPTY || errno == EEXIST))
        placed = renameat2(AT_FDCWD, writer->staging->path, AT_FDCWD, writer->folder, RENAME_EXCHANGE) == 0 ||
                 replace_in_two_steps(writer);
    if (!placed)
        return error_set(error, "cannot replace %s: %s; give another --out", writer->folder, g_strerror(errno));
    sync_folder(writer->parent, NULL);
    g_clear_pointer(&writer->staging, staging_free);
    return true;
}

bool archive_writer_commit(ArchiveWriter *writer, Archive *archive, GError **error)
{
    if (writer->source && (!check_not_replaced(writer, error) || !keep_named_bodies(writer, archive, error)))
        return false;
    if (!keep_build(writer, archive, error))
        return false;
    g_clear_pointer(&archive->pack, pack_free);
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
