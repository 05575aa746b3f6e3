#include "proxy/codec.h"

#include <brotli/encode.h>
#include <string.h>
#include <sys/mman.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum {
    WINDOW_BITS = 22,              /* Brotli's default, and half of what Chrome allows zstd */
    BROTLI_LEAST_WINDOW_BITS = 18, /* below it Brotli changes its method, and so its sizes */
    BROTLI_SLOW_LEVEL = 10,
    BROTLI_SLOW_BLOCK_BYTES = 1 << 20,
    ZSTD_WIDE_LEVEL = 17, /* the first whose own window is wider than WINDOW_BITS */
    MAPPED_BLOCK_BYTES = 1 << 20,
    BLOCK_HEADER_BYTES = 16,
    OUTPUT_BYTES = 16 * 1024,
};

const EncodingTraits encoding_traits[ENCODING_COUNT] = {
    [ENCODING_NONE] = {"identity", 0, 0, 0},   [ENCODING_GZIP] = {"gzip", 1, 6, 9},
    [ENCODING_BROTLI] = {"br", 0, 5, 11},      [ENCODING_ZSTD] = {"zstd", 1, 3, 19},
    [ENCODING_DEFLATE] = {"deflate", 1, 6, 9},
};

struct Encoder {
    Codec codec;
    z_stream zlib;
    BrotliEncoderState *brotli;
    size_t unflushed_bytes;
    ZSTD_CCtx *zstd;
};

Encoding encoding_from_name(const char *name)
{
    for (Encoding encoding = 0; name && encoding < ENCODING_COUNT; encoding++)
        if (g_str_equal(name, encoding_traits[encoding].name))
            return encoding;
    return ENCODING_NONE;
}

static bool accepts(const char *header, Encoding encoding)
{
    const char *name = encoding_traits[encoding].name;
    bool by_wildcard = false;
    for (const char *item = header; *(item += strspn(item, ", \t"));) {
        size_t name_length = strcspn(item, ",; \t"), length = strcspn(item, ",");
        const char *weight = memchr(item, '=', length);
        bool allowed = !weight || g_ascii_strtod(weight + 1, NULL) > 0;
        if (name_length == strlen(name) && g_ascii_strncasecmp(item, name, name_length) == 0)
            return allowed;
        by_wildcard |= *item == '*' && allowed;
        item += length;
    }
    return by_wildcard;
}

Encoding encoding_negotiate(Encoding wanted, const char *accept_encoding)
{
    if (wanted == ENCODING_NONE || !accept_encoding)
        return ENCODING_NONE;
    if (accepts(accept_encoding, wanted))
        return wanted;
    return accepts(accept_encoding, ENCODING_GZIP) ? ENCODING_GZIP : ENCODING_NONE;
}

/* malloc would keep Brotli's tens of megabytes in the arena of each thread that ever compressed. */
static void *allocate_block(G_GNUC_UNUSED void *context, size_t size)
{
    size += BLOCK_HEADER_BYTES;
    size_t *block = size < MAPPED_BLOCK_BYTES
                        ? g_malloc(size)
                        : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED)
        return NULL;
    *block = size;
    return (char *)block + BLOCK_HEADER_BYTES;
}

static void free_block(G_GNUC_UNUSED void *context, void *address)
{
    if (!address)
        return;
    size_t *block = (void *)((char *)address - BLOCK_HEADER_BYTES);
    if (*block < MAPPED_BLOCK_BYTES)
        g_free(block);
    else
        munmap(block, *block);
}

/* With valid parameters, the libraries fail only for want of memory, which GLib treats as fatal too. */
static void require(bool succeeded)
{
    if (!succeeded)
        g_error("out of memory while compressing");
}

uint64_t encoder_most_bytes(Codec codec, uint64_t total_bytes)
{
    const uint64_t bytes_per_window_byte = 24;
    bool is_hungry = (codec.encoding == ENCODING_BROTLI || codec.encoding == ENCODING_ZSTD) &&
                     codec.level > encoding_traits[codec.encoding].usual_level;
    return is_hungry ? bytes_per_window_byte * MIN(total_bytes, 1U << WINDOW_BITS) : 0;
}

Encoder *encoder_new(Codec codec, uint64_t total_bytes)
{
    Encoder *encoder = g_new0(Encoder, 1);
    encoder->codec = codec;
    if (codec.encoding == ENCODING_BROTLI) {
        guint bits = g_bit_storage(total_bytes + 16);
        encoder->brotli = BrotliEncoderCreateInstance(allocate_block, free_block, NULL);
        require(encoder->brotli);
        BrotliEncoderSetParameter(encoder->brotli, BROTLI_PARAM_QUALITY, (uint32_t)codec.level);
        BrotliEncoderSetParameter(encoder->brotli, BROTLI_PARAM_LGWIN,
                                  CLAMP(bits, BROTLI_LEAST_WINDOW_BITS, WINDOW_BITS));
        BrotliEncoderSetParameter(encoder->brotli, BROTLI_PARAM_SIZE_HINT, (uint32_t)MIN(total_bytes, 1U << 30));
    } else if (codec.encoding == ENCODING_ZSTD) {
        encoder->zstd = ZSTD_createCCtx();
        require(encoder->zstd);
        ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, codec.level);
        if (codec.level >= ZSTD_WIDE_LEVEL)
            ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_windowLog, WINDOW_BITS);
        ZSTD_CCtx_setPledgedSrcSize(encoder->zstd, total_bytes);
    } else {
        int format = MAX_WBITS + (codec.encoding == ENCODING_GZIP ? 16 : 0);
        require(deflateInit2(&encoder->zlib, codec.level, Z_DEFLATED, format, 8, Z_DEFAULT_STRATEGY) == Z_OK);
    }
    return encoder;
}

void encoder_free(Encoder *encoder)
{
    if (encoder->brotli)
        BrotliEncoderDestroyInstance(encoder->brotli);
    else if (encoder->zstd)
        ZSTD_freeCCtx(encoder->zstd);
    else
        deflateEnd(&encoder->zlib);
    g_free(encoder);
}

static void write_brotli(Encoder *encoder, const uint8_t *input, size_t size, EncoderStep step, GByteArray *output)
{
    static const BrotliEncoderOperation operations[] = {BROTLI_OPERATION_PROCESS, BROTLI_OPERATION_FLUSH,
                                                        BROTLI_OPERATION_FINISH};
    /* The slow levels would gather 8 MB and then work on it for seconds, in memory to match, with no way to stop. */
    encoder->unflushed_bytes += size;
    if (step == ENCODER_MORE && encoder->codec.level >= BROTLI_SLOW_LEVEL &&
        encoder->unflushed_bytes >= BROTLI_SLOW_BLOCK_BYTES)
        step = ENCODER_FLUSH;
    if (step != ENCODER_MORE)
        encoder->unflushed_bytes = 0;
    do {
        uint8_t buffer[OUTPUT_BYTES], *next = buffer;
        size_t room = sizeof buffer;
        require(BrotliEncoderCompressStream(encoder->brotli, operations[step], &size, &input, &room, &next, NULL));
        g_byte_array_append(output, buffer, (guint)(next - buffer));
    } while (size || BrotliEncoderHasMoreOutput(encoder->brotli) ||
             (step == ENCODER_FINISH && !BrotliEncoderIsFinished(encoder->brotli)));
}

static void write_zstd(Encoder *encoder, const uint8_t *input, size_t size, EncoderStep step, GByteArray *output)
{
    static const ZSTD_EndDirective directives[] = {ZSTD_e_continue, ZSTD_e_flush, ZSTD_e_end};
    ZSTD_inBuffer source = {input, size, 0};
    size_t pending_bytes;
    do {
        uint8_t buffer[OUTPUT_BYTES];
        ZSTD_outBuffer target = {buffer, sizeof buffer, 0};
        pending_bytes = ZSTD_compressStream2(encoder->zstd, &target, &source, directives[step]);
        require(!ZSTD_isError(pending_bytes));
        g_byte_array_append(output, buffer, (guint)target.pos);
    } while (source.pos < size || (step != ENCODER_MORE && pending_bytes));
}

static void write_zlib(Encoder *encoder, const uint8_t *input, size_t size, EncoderStep step, GByteArray *output)
{
    static const int flushes[] = {Z_NO_FLUSH, Z_SYNC_FLUSH, Z_FINISH};
    uint8_t buffer[OUTPUT_BYTES];
    encoder->zlib.next_in = input;
    encoder->zlib.avail_in = (uInt)size;
    do {
        encoder->zlib.next_out = buffer;
        encoder->zlib.avail_out = sizeof buffer;
        deflate(&encoder->zlib, flushes[step]);
        g_byte_array_append(output, buffer, OUTPUT_BYTES - encoder->zlib.avail_out);
    } while (encoder->zlib.avail_out == 0);
    encoder->zlib.next_out = NULL;
}

void encoder_write(Encoder *encoder, const uint8_t *input, size_t size, EncoderStep step, GByteArray *output)
{
    if (encoder->brotli)
        write_brotli(encoder, input, size, step, output);
    else if (encoder->zstd)
        write_zstd(encoder, input, size, step, output);
    else
        write_zlib(encoder, input, size, step, output);
}
