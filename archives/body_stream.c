#include "archives/body_stream.h"

#include "archives/format.h"
#include "base/files.h"

#include <unistd.h>
#include <zstd.h>

enum { PIECE_BYTES = 64 * 1024 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

static bool unpack(int fd, uint64_t left_bytes, BodySink *sink, void *data)
{
    g_autoptr(ZSTD_DCtx) context = ZSTD_createDCtx();
    uint8_t packed[PIECE_BYTES], plain[PIECE_BYTES];
    size_t owed = 1; /* 0 at the end of a frame */
    for (ssize_t got; context && (got = read(fd, packed, sizeof packed)) > 0;) {
        ZSTD_inBuffer input = {packed, (size_t)got, 0};
        /* zstd keeps a frame's last byte until it has given out all of the frame. */
        while (input.pos < input.size) {
            ZSTD_outBuffer output = {plain, sizeof plain, 0};
            owed = ZSTD_decompressStream(context, &output, &input);
            if (ZSTD_isError(owed) || output.pos > left_bytes || !sink(data, plain, output.pos))
                return false;
            left_bytes -= output.pos;
        }
    }
    return owed == 0 && left_bytes == 0;
}

bool archive_stream_body(const Archive *archive, const char *hash, uint64_t size_bytes, BodySink *sink, void *data)
{
    g_autofree char *name = g_strconcat(FORMAT_BODIES_FOLDER "/", hash, FORMAT_BODY_SUFFIX, NULL);
    int fd = archive->folder ? files_open_inside(archive->folder, name, NULL) : -1;
    if (fd < 0)
        return false;
    bool is_whole = unpack(fd, size_bytes, sink, data);
    close(fd);
    return is_whole;
}
