#include "proxy/deflate.h"

#include <stdbool.h>
#define ZLIB_CONST
#include <zlib.h>

enum { RAW_WINDOW = -15, MEMORY_LEVEL = 8, CHUNK_BYTES = 16384 };

/* Every flush ends in these bytes, so a message leaves them out. */
static const uint8_t flush_mark[] = {0x00, 0x00, 0xff, 0xff};

struct Deflate {
    z_stream out, in;
};

Deflate *deflate_new(void)
{
    Deflate *codec = g_new0(Deflate, 1);
    if (deflateInit2(&codec->out, Z_DEFAULT_COMPRESSION, Z_DEFLATED, RAW_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) !=
            Z_OK ||
        inflateInit2(&codec->in, RAW_WINDOW) != Z_OK)
        g_error("zlib is out of memory");
    return codec;
}

void deflate_free(Deflate *codec)
{
    deflateEnd(&codec->out);
    inflateEnd(&codec->in);
    g_free(codec);
}

/* Runs `step`, which is deflate or inflate, over the input. */
static bool pump(z_stream *stream, int (*step)(z_stream *, int), const uint8_t *input, size_t size, GByteArray *output,
                 size_t most_bytes)
{
    stream->next_in = input;
    stream->avail_in = (uInt)size;
    do {
        uint8_t chunk[CHUNK_BYTES];
        stream->next_out = chunk;
        stream->avail_out = sizeof chunk;
        int result = step(stream, Z_SYNC_FLUSH);
        g_byte_array_append(output, chunk, CHUNK_BYTES - stream->avail_out);
        if ((result != Z_OK && result != Z_BUF_ERROR) || output->len > most_bytes)
            return false;
    } while (stream->avail_out == 0);
    return true;
}

GBytes *deflate_alone(const uint8_t *plain, size_t size)
{
    Deflate *codec = deflate_new();
    GBytes *packed = deflate_pack(codec, plain, size, NULL);
    deflate_free(codec);
    return packed;
}

GBytes *deflate_pack(Deflate *codec, const uint8_t *head, size_t head_size, GBytes *packed_tail)
{
    GByteArray *packed = g_byte_array_new();
    if (head_size)
        pump(&codec->out, deflate, head, head_size, packed, SIZE_MAX);
    if (packed_tail) {
        g_byte_array_append(packed, g_bytes_get_data(packed_tail, NULL), (guint)g_bytes_get_size(packed_tail));
        deflateReset(&codec->out); /* the client's window now holds bytes that ours has not seen */
    } else if (head_size) {
        g_byte_array_set_size(packed, packed->len - (guint)sizeof flush_mark);
    } else {
        g_byte_array_append(packed, flush_mark, 1); /* an empty stored block */
    }
    return g_byte_array_free_to_bytes(packed);
}

GBytes *deflate_unpack(Deflate *codec, const uint8_t *packed, size_t size, size_t most_bytes)
{
    g_autoptr(GByteArray) plain = g_byte_array_new();
    bool whole = pump(&codec->in, inflate, packed, size, plain, most_bytes) &&
                 pump(&codec->in, inflate, flush_mark, sizeof flush_mark, plain, most_bytes);
    return whole ? g_byte_array_free_to_bytes(g_steal_pointer(&plain)) : NULL;
}
