#include "archives/body_stream.h"

#include "archives/format.h"
#include "archives/pack/pack.h"
#include "base/files.h"

#include <unistd.h>
#include <zstd.h>

enum { PIECE_BYTES = 64 * 1024 };

/* A sink that gives another what its bytes unpack to. */
typedef struct {
    ZSTD_DCtx *context;
    uint64_t left_bytes;
    BodySink *sink;
    void *data;
    bool is_at_end; /* of a frame */
} Unpacker;

static void unpacker_clear(Unpacker *unpacker)
{
    ZSTD_freeDCtx(unpacker->context);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unpacker, unpacker_clear)

static bool unpack(void *data, const uint8_t *bytes, size_t size)
{
    Unpacker *unpacker = data;
    uint8_t plain[PIECE_BYTES];
    /* zstd keeps a frame's last byte until it has given out all of the frame. */
    for (ZSTD_inBuffer input = {bytes, size, 0}; unpacker->context && input.pos < input.size;) {
        ZSTD_outBuffer output = {plain, sizeof plain, 0};
        size_t owed = ZSTD_decompressStream(unpacker->context, &output, &input);
        if (ZSTD_isError(owed) || output.pos > unpacker->left_bytes ||
            !unpacker->sink(unpacker->data, plain, output.pos))
            return false;
        unpacker->left_bytes -= output.pos;
        unpacker->is_at_end = owed == 0;
    }
    return unpacker->context;
}

static bool pour(int fd, uint64_t offset_bytes, uint64_t most_bytes, Unpacker *unpacker)
{
    uint8_t piece[PIECE_BYTES];
    for (ssize_t got; (got = pread(fd, piece, MIN(sizeof piece, most_bytes), (off_t)offset_bytes)) > 0;) {
        if (!unpack(unpacker, piece, (size_t)got))
            return false;
        offset_bytes += (size_t)got;
        most_bytes -= (size_t)got;
    }
    return true;
}

static bool pour_member(const Pack *pack, const char *name, Unpacker *body)
{
    PackPlace place;
    if (!pack_locate(pack, name, &place))
        return false;
    g_auto(Unpacker) frame = {ZSTD_createDCtx(), place.size_bytes, unpack, body, false};
    return pour(place.fd, place.offset_bytes, place.length_bytes, place.is_frame ? &frame : body);
}

static bool pour_file(const char *folder, const char *name, Unpacker *body)
{
    int fd = folder ? files_open_inside(folder, name, NULL) : -1;
    if (fd < 0)
        return false;
    bool is_poured = pour(fd, 0, ZSTD_compressBound(ARCHIVE_MAX_BODY_BYTES), body);
    close(fd);
    return is_poured;
}

bool archive_stream_body(const Archive *archive, const char *hash, uint64_t size_bytes, BodySink *sink, void *data)
{
    g_autofree char *name = format_body_name(hash);
    g_auto(Unpacker) body = {ZSTD_createDCtx(), size_bytes, sink, data, false};
    bool is_poured = archive->pack ? pour_member(archive->pack, name, &body) : pour_file(archive->folder, name, &body);
    return is_poured && body.is_at_end && body.left_bytes == 0;
}
