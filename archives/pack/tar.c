#include "archives/pack/tar.h"

#include "base/log.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

enum { BLOCK_BYTES = 512, SIZE_OFFSET = 124, SIZE_DIGITS = 12, TYPE_OFFSET = 156 };

#define AMBIGUOUS "written in a way that tar programs read differently"

struct TarReader {
    struct archive *tar;
    FrameReader *frames;
    uint64_t allowance_bytes;
    uint64_t given_bytes;      /* of the tar, with what was stepped over */
    uint64_t owed_bytes;       /* stepped over, but not yet skipped by libarchive */
    uint64_t header_end_bytes; /* how far the header that is being read may reach */
    uint64_t member_bytes;
    uint64_t next_bytes;  /* where the next header must start */
    const uint8_t *chunk; /* what libarchive got last, which ends at given_bytes */
    size_t chunk_bytes;
    GByteArray *header; /* the bytes from next_bytes on, while a header is read */
    GError *cause;
};

static bool fail_allowance(const TarReader *reader, GError **error)
{
    return error_set(error, "it unpacks to more than %" G_GUINT64_FORMAT " MB, the limit for a pack of its size",
                     reader->allowance_bytes / 1000000);
}

static la_int64_t skip_owed(G_GNUC_UNUSED struct archive *tar, void *data, la_int64_t wanted_bytes)
{
    TarReader *reader = data;
    uint64_t skipped_bytes = MIN((uint64_t)wanted_bytes, reader->owed_bytes);
    reader->owed_bytes -= skipped_bytes;
    return (la_int64_t)skipped_bytes;
}

/* libarchive does not tell which extensions a header had, so its bytes are kept as they pass. */
static void keep_header(TarReader *reader, uint64_t end_bytes)
{
    uint64_t start_bytes = reader->next_bytes + reader->header->len;
    if (start_bytes < end_bytes && reader->given_bytes - start_bytes <= reader->chunk_bytes)
        g_byte_array_append(reader->header, reader->chunk + reader->chunk_bytes - (reader->given_bytes - start_bytes),
                            (guint)(end_bytes - start_bytes));
}

static la_ssize_t give_bytes(struct archive *tar, void *data, const void **bytes)
{
    static const char filler[16 * BLOCK_BYTES];
    TarReader *reader = data;
    if (reader->cause)
        return -1;
    if (reader->owed_bytes) {
        *bytes = filler;
        return skip_owed(tar, reader, sizeof filler);
    }
    if (reader->given_bytes > reader->header_end_bytes) {
        error_set(&reader->cause, "a tar header is past the limit of %d kB", TAR_MAX_HEADER_BYTES / 1024);
        return -1;
    }
    if (reader->header_end_bytes != UINT64_MAX)
        keep_header(reader, reader->given_bytes);
    ssize_t got = frame_reader_read(reader->frames, bytes, &reader->cause);
    reader->chunk = got > 0 ? *bytes : NULL;
    reader->chunk_bytes = (size_t)MAX(got, 0);
    reader->given_bytes += reader->chunk_bytes;
    if (got > 0 && reader->given_bytes > reader->allowance_bytes)
        fail_allowance(reader, &reader->cause);
    return reader->cause ? -1 : got;
}

static bool fail_reading(const TarReader *reader, GError **error)
{
    if (reader->cause) {
        g_propagate_error(error, g_error_copy(reader->cause));
        return false;
    }
    const char *text = archive_error_string(reader->tar);
    g_autofree char *printable = log_printable(text ? text : "no cause is known");
    return error_set(error, "what it holds is not a whole tar file (%s)", printable);
}

TarReader *tar_reader_new(int fd, uint64_t file_bytes, GError **error)
{
    g_autoptr(TarReader) reader = g_new0(TarReader, 1);
    reader->frames = frame_reader_new(fd, file_bytes);
    reader->allowance_bytes = frames_allowance(file_bytes);
    reader->header_end_bytes = TAR_MAX_HEADER_BYTES;
    reader->header = g_byte_array_new();
    reader->tar = archive_read_new();
    archive_read_support_format_tar(reader->tar);
    if (archive_read_open2(reader->tar, reader, NULL, give_bytes, skip_owed, NULL) == ARCHIVE_OK)
        return g_steal_pointer(&reader);
    fail_reading(reader, error);
    return NULL;
}

void tar_reader_free(TarReader *reader)
{
    archive_read_free(reader->tar);
    frame_reader_free(reader->frames);
    g_byte_array_unref(reader->header);
    g_clear_error(&reader->cause);
    g_free(reader);
}

static uint64_t position_bytes(const TarReader *reader)
{
    return (uint64_t)archive_filter_bytes(reader->tar, 0);
}

static uint64_t padded_bytes(uint64_t size_bytes)
{
    return (size_bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

/* One block, after at most one extension: a long name or pax records. Of two, or of a global one, GNU tar takes another
 * name than libarchive, so whoever unpacked the file would see an archive that is not the one we serve. */
static bool is_plain_header(const GByteArray *header)
{
    if (header->len <= BLOCK_BYTES)
        return header->len == BLOCK_BYTES;
    char size[SIZE_DIGITS + 1] = "";
    memcpy(size, header->data + SIZE_OFFSET, SIZE_DIGITS);
    return (header->data[TYPE_OFFSET] == 'L' || header->data[TYPE_OFFSET] == 'x') &&
           header->len == BLOCK_BYTES + padded_bytes(g_ascii_strtoull(size, NULL, 8)) + BLOCK_BYTES;
}

static const char *oddity_of(struct archive_entry *entry, const GByteArray *header)
{
    mode_t type = archive_entry_filetype(entry);
    return archive_entry_hardlink(entry)          ? "a hard link"
           : type == AE_IFLNK                     ? "a symbolic link"
           : type != AE_IFREG && type != AE_IFDIR ? "a device or a pipe"
           : archive_entry_sparse_count(entry)    ? "a sparse file"
           : !is_plain_header(header)             ? AMBIGUOUS
                                                  : NULL;
}

static bool is_zeros(const uint8_t *bytes, size_t size_bytes)
{
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size_bytes - 1) == 0;
}

/* libarchive takes a tar that merely stops for one that ends, and zstd's checksum comes after the end. */
static bool check_end(TarReader *reader, uint64_t last_member_end_bytes, GError **error)
{
    if (position_bytes(reader) < last_member_end_bytes + BLOCK_BYTES)
        return error_set(error, "it is cut short");
    keep_header(reader, reader->given_bytes);
    const void *rest = reader->header->data;
    for (la_ssize_t size = reader->header->len; size > 0; size = give_bytes(reader->tar, reader, &rest))
        if (!is_zeros(rest, (size_t)size))
            return error_set(error, "it goes on after the end of its tar file");
    return !reader->cause || fail_reading(reader, error);
}

bool tar_reader_next(TarReader *reader, TarMember *member, GError **error)
{
    *member = (TarMember){0};
    if (archive_file_count(reader->tar) && archive_read_data_skip(reader->tar) != ARCHIVE_OK)
        return fail_reading(reader, error);
    uint64_t start_bytes = position_bytes(reader);
    if (start_bytes != reader->next_bytes)
        return error_set(error, "a member's size is " AMBIGUOUS);
    struct archive_entry *entry;
    reader->header_end_bytes = start_bytes + TAR_MAX_HEADER_BYTES;
    int status = archive_read_next_header(reader->tar, &entry);
    reader->header_end_bytes = UINT64_MAX;
    if (status == ARCHIVE_EOF)
        return check_end(reader, start_bytes, error);
    /* It warns of a name that is not in the locale's character set, and keeps its bytes. */
    if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) || reader->cause || !archive_entry_pathname(entry))
        return fail_reading(reader, error);
    keep_header(reader, position_bytes(reader));
    reader->member_bytes = (uint64_t)archive_entry_size(entry);
    *member = (TarMember){archive_entry_pathname(entry), archive_entry_filetype(entry) == AE_IFDIR,
                          oddity_of(entry, reader->header), reader->member_bytes};
    g_byte_array_set_size(reader->header, 0);
    reader->next_bytes = position_bytes(reader) + padded_bytes(reader->member_bytes);
    return member->oddity || reader->member_bytes <= reader->allowance_bytes - position_bytes(reader) ||
           fail_allowance(reader, error);
}

bool tar_reader_step_over(TarReader *reader, Extent *frame)
{
    if (reader->given_bytes != position_bytes(reader) ||
        !frame_reader_step_over(reader->frames, reader->member_bytes, frame))
        return false;
    reader->owed_bytes = reader->member_bytes;
    reader->given_bytes += reader->member_bytes;
    reader->chunk_bytes = 0;
    return true;
}

bool tar_reader_copy(TarReader *reader, TarSink *sink, void *data, GError **error)
{
    for (uint64_t done_bytes = 0; done_bytes < reader->member_bytes;) {
        const void *bytes;
        size_t size_bytes;
        la_int64_t offset_bytes;
        int status = archive_read_data_block(reader->tar, &bytes, &size_bytes, &offset_bytes);
        if (status < ARCHIVE_OK)
            return fail_reading(reader, error);
        if (status == ARCHIVE_EOF || (uint64_t)offset_bytes != done_bytes ||
            size_bytes > reader->member_bytes - done_bytes)
            return error_set(error, "it holds a sparse file");
        if (!sink(bytes, size_bytes, data, error))
            return false;
        done_bytes += size_bytes;
    }
    return true;
}

struct TarWriter {
    struct archive *tar;
    FrameWriter *frames;
    GByteArray *pending; /* the next frame */
    int64_t time_s;
};

static la_ssize_t take_bytes(G_GNUC_UNUSED struct archive *tar, void *pending, const void *bytes, size_t size_bytes)
{
    g_byte_array_append(pending, bytes, (guint)size_bytes);
    return (la_ssize_t)size_bytes;
}

TarWriter *tar_writer_new(Draft *draft, int64_t time_s)
{
    TarWriter writer = {archive_write_new(), frame_writer_new(draft), g_byte_array_new(), time_s};
    /* Unlike pax, this format takes a name as bytes, whatever the locale. */
    archive_write_set_format_gnutar(writer.tar);
    archive_write_set_bytes_per_block(writer.tar, 0);
    archive_write_open(writer.tar, writer.pending, NULL, take_bytes, NULL);
    return g_memdup2(&writer, sizeof writer);
}

void tar_writer_free(TarWriter *writer)
{
    archive_write_free(writer->tar);
    g_byte_array_unref(writer->pending);
    frame_writer_free(writer->frames);
    g_free(writer);
}

static bool end_frame(TarWriter *writer, bool is_written, GError **error)
{
    if (!is_written)
        return error_set(error, "cannot make the tar file: %s; free some memory", archive_error_string(writer->tar));
    bool is_added = frame_writer_add(writer->frames, writer->pending->data, writer->pending->len, error);
    g_byte_array_set_size(writer->pending, 0);
    return is_added;
}

bool tar_writer_add(TarWriter *writer, const char *name, GBytes *bytes, GError **error)
{
    size_t size_bytes = bytes ? g_bytes_get_size(bytes) : 0;
    struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, bytes ? AE_IFREG | 0600 : AE_IFDIR | 0700);
    archive_entry_set_size(entry, (la_int64_t)size_bytes);
    archive_entry_set_mtime(entry, writer->time_s, 0);
    int status = archive_write_header(writer->tar, entry);
    archive_entry_free(entry);
    if (!end_frame(writer, status == ARCHIVE_OK, error))
        return false;
    return !size_bytes ||
           end_frame(writer, archive_write_data(writer->tar, g_bytes_get_data(bytes, NULL), size_bytes) > 0, error);
}

bool tar_writer_finish(TarWriter *writer, GError **error)
{
    return end_frame(writer, archive_write_close(writer->tar) == ARCHIVE_OK, error) &&
           frame_writer_finish(writer->frames, error);
}
