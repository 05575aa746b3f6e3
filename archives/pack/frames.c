/* The layout of frames and blocks is that of RFC 8878. */
#include "archives/pack/frames.h"

#include "base/interrupt.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { CHUNK_BYTES = 128 * 1024, LEAST_READ_BYTES = 512, MAX_FRAME_HEADER_BYTES = 18, BLOCK_HEADER_BYTES = 3 };

#define MAX_UNPACKED_BYTES (FRAMES_MAX_GB * G_GUINT64_CONSTANT(1000000000))

uint64_t frames_allowance(uint64_t file_bytes)
{
    return MIN(FRAMES_FREE_BYTES + FRAMES_MAX_RATIO * MIN(file_bytes, MAX_UNPACKED_BYTES), MAX_UNPACKED_BYTES);
}

static void *allocate(size_t size_bytes, GError **error)
{
    char *bytes = g_try_malloc(size_bytes + 1);
    if (bytes)
        bytes[size_bytes] = '\0';
    else
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOMEM, "there is no memory for %zu bytes", size_bytes);
    return bytes;
}

GBytes *frames_read_extent(int fd, Extent extent, GError **error)
{
    g_autofree char *bytes = allocate(extent.length_bytes, error);
    for (size_t done = 0; bytes && done < extent.length_bytes;) {
        ssize_t got = pread(fd, bytes + done, extent.length_bytes - done, (off_t)(extent.offset_bytes + done));
        if (got <= 0) {
            error_set(error, "%s", got ? g_strerror(errno) : "it is cut short");
            return NULL;
        }
        done += (size_t)got;
    }
    return bytes ? g_bytes_new_take(g_steal_pointer(&bytes), extent.length_bytes) : NULL;
}

GBytes *frames_unpack(GBytes *frame, size_t size_bytes, GError **error)
{
    g_autofree char *plain = allocate(size_bytes, error);
    if (!plain)
        return NULL;
    size_t made = ZSTD_decompress(plain, size_bytes, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame));
    if (made == size_bytes)
        return g_bytes_new_take(g_steal_pointer(&plain), size_bytes);
    error_set(error, "it does not unpack to its %zu bytes (%s)", size_bytes,
              ZSTD_isError(made) ? ZSTD_getErrorName(made) : "too short");
    return NULL;
}

static uint32_t little_endian(const uint8_t bytes[4])
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

bool frames_is_zstd(int fd)
{
    uint8_t magic[4];
    return pread(fd, magic, sizeof magic, 0) == sizeof magic &&
           (little_endian(magic) == ZSTD_MAGICNUMBER ||
            (little_endian(magic) & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START);
}

struct FrameReader {
    int fd;
    uint64_t file_bytes, offset_bytes;
    size_t wanted_bytes; /* zstd's hint; 0 between frames */
    ZSTD_DCtx *context;
    char in[CHUNK_BYTES], out[CHUNK_BYTES];
};

FrameReader *frame_reader_new(int fd, uint64_t file_bytes)
{
    FrameReader *reader = g_new0(FrameReader, 1);
    reader->fd = fd;
    reader->file_bytes = file_bytes;
    reader->context = ZSTD_createDCtx();
    ZSTD_DCtx_setParameter(reader->context, ZSTD_d_windowLogMax, FRAMES_MAX_WINDOW_LOG);
    return reader;
}

void frame_reader_free(FrameReader *reader)
{
    ZSTD_freeDCtx(reader->context);
    g_free(reader);
}

static bool unpack_more(FrameReader *reader, ZSTD_outBuffer *out, GError **error)
{
    ssize_t got = pread(reader->fd, reader->in, CLAMP(reader->wanted_bytes, LEAST_READ_BYTES, sizeof reader->in),
                        (off_t)reader->offset_bytes);
    if (got < 0)
        return error_set(error, "%s", g_strerror(errno));
    ZSTD_inBuffer in = {reader->in, (size_t)got, 0};
    reader->wanted_bytes = ZSTD_decompressStream(reader->context, out, &in);
    reader->offset_bytes += in.pos;
    if (ZSTD_getErrorCode(reader->wanted_bytes) == ZSTD_error_frameParameter_windowTooLarge)
        return error_set(error, "its zstd window is past the limit of %d MiB", 1 << (FRAMES_MAX_WINDOW_LOG - 20));
    if (ZSTD_getErrorCode(reader->wanted_bytes) == ZSTD_error_memory_allocation) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOMEM, "there is no memory for its zstd window");
        return false;
    }
    if (ZSTD_isError(reader->wanted_bytes))
        return error_set(error, "it is damaged (%s)", ZSTD_getErrorName(reader->wanted_bytes));
    return got || out->pos || error_set(error, "it is cut short");
}

ssize_t frame_reader_read(FrameReader *reader, const void **bytes, GError **error)
{
    ZSTD_outBuffer out = {reader->out, sizeof reader->out, 0};
    while (out.pos == 0 && (reader->wanted_bytes || reader->offset_bytes < reader->file_bytes))
        if (!interrupt_check(error) || !unpack_more(reader, &out, error))
            return -1;
    *bytes = reader->out;
    return (ssize_t)out.pos;
}

static size_t frame_header_bytes(uint8_t descriptor)
{
    bool is_single_segment = descriptor & 0x20;
    size_t dictionary_bytes[] = {0, 1, 2, 4}, size_bytes[] = {is_single_segment, 2, 4, 8};
    return 5 + (size_t)!is_single_segment + dictionary_bytes[descriptor & 3] + size_bytes[descriptor >> 6];
}

/* Just past the last of the blocks from `offset` on; beyond `limit` if they do not end by then. */
static uint64_t end_of_blocks(int fd, uint64_t offset, uint64_t limit)
{
    for (bool is_last = false; !is_last && offset <= limit;) {
        uint8_t header[4] = {0};
        if (pread(fd, header, BLOCK_HEADER_BYTES, (off_t)offset) != BLOCK_HEADER_BYTES)
            return limit + 1;
        bool is_one_byte_repeated = (header[0] >> 1 & 3) == 1;
        is_last = header[0] & 1;
        offset += BLOCK_HEADER_BYTES + (is_one_byte_repeated ? 1 : little_endian(header) >> 3);
    }
    return offset;
}

bool frame_reader_step_over(FrameReader *reader, uint64_t size_bytes, Extent *frame)
{
    uint8_t header[MAX_FRAME_HEADER_BYTES] = {0};
    uint64_t start = reader->offset_bytes;
    if (reader->wanted_bytes || pread(reader->fd, header, sizeof header, (off_t)start) < 0 ||
        little_endian(header) != ZSTD_MAGICNUMBER || ZSTD_getFrameContentSize(header, sizeof header) != size_bytes)
        return false;
    uint64_t limit = MIN(reader->file_bytes, start + ZSTD_compressBound(size_bytes));
    uint64_t checksum_bytes = header[4] & 4 ? 4 : 0;
    uint64_t end = end_of_blocks(reader->fd, start + frame_header_bytes(header[4]), limit) + checksum_bytes;
    if (end > limit)
        return false;
    *frame = (Extent){start, end - start};
    reader->offset_bytes = end;
    return true;
}

struct FrameWriter {
    Draft *draft;
    ZSTD_CCtx *context;
    uint64_t file_bytes, unpacked_bytes;
    char out[CHUNK_BYTES];
};

FrameWriter *frame_writer_new(Draft *draft)
{
    FrameWriter *writer = g_new0(FrameWriter, 1);
    writer->draft = draft;
    writer->context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(writer->context, ZSTD_c_checksumFlag, 1);
    return writer;
}

void frame_writer_free(FrameWriter *writer)
{
    ZSTD_freeCCtx(writer->context);
    g_free(writer);
}

static bool put(FrameWriter *writer, const void *bytes, size_t size_bytes, GError **error)
{
    writer->file_bytes += size_bytes;
    return interrupt_check(error) && draft_write(writer->draft, bytes, size_bytes, error);
}

bool frame_writer_add(FrameWriter *writer, const void *bytes, size_t size_bytes, GError **error)
{
    writer->unpacked_bytes += size_bytes;
    if (writer->unpacked_bytes > MAX_UNPACKED_BYTES)
        return error_set(error, "the pack would be past the limit of %d GB; drop entries with `reprise edit`",
                         FRAMES_MAX_GB);
    /* Given all of its input at once, zstd puts the size in the frame's header. */
    ZSTD_inBuffer in = {bytes, size_bytes, 0};
    for (size_t left = size_bytes; left;) {
        ZSTD_outBuffer out = {writer->out, sizeof writer->out, 0};
        left = ZSTD_compressStream2(writer->context, &out, &in, ZSTD_e_end);
        if (ZSTD_isError(left))
            return error_set(error, "cannot compress the pack: %s; free some memory", ZSTD_getErrorName(left));
        if (!put(writer, writer->out, out.pos, error))
            return false;
    }
    return true;
}

bool frame_writer_finish(FrameWriter *writer, GError **error)
{
    uint32_t skippable[1024] = {GUINT32_TO_LE(ZSTD_MAGIC_SKIPPABLE_START), GUINT32_TO_LE(sizeof skippable - 8)};
    while (writer->unpacked_bytes > frames_allowance(writer->file_bytes))
        if (!put(writer, skippable, sizeof skippable, error))
            return false;
    return true;
}
