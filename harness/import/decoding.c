#include "harness/import/decoding.h"

#include "base/interrupt.h"

#include <brotli/decode.h>

#include <string.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

typedef enum { DECODED, NOT_ENCODED, DAMAGED, NEEDS_ROOM } Outcome;

/* `*size` is the room in `out`, and then how much of it was used. */
typedef Outcome Decoder(GBytes *body, uint8_t *out, size_t *size);

static bool starts_gzip(const Bytef *data, size_t size)
{
    return size >= 3 && memcmp(data, "\x1f\x8b\x08", 3) == 0;
}

static Outcome inflate_as(int window_bits, GBytes *body, uint8_t *out, size_t *size)
{
    z_stream stream = {.next_in = (Bytef *)g_bytes_get_data(body, NULL),
                       .avail_in = (uInt)g_bytes_get_size(body),
                       .next_out = out,
                       .avail_out = (uInt)*size};
    bool is_gzip = starts_gzip(stream.next_in, stream.avail_in);
    int result = inflateInit2(&stream, window_bits) == Z_OK ? inflate(&stream, Z_FINISH) : Z_MEM_ERROR;
    while (result == Z_STREAM_END && starts_gzip(stream.next_in, stream.avail_in) && inflateReset(&stream) == Z_OK)
        result = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    *size -= stream.avail_out;
    if (result == Z_STREAM_END)
        return stream.avail_in && !is_gzip ? NOT_ENCODED : DECODED;
    return !stream.avail_out ? NEEDS_ROOM : is_gzip ? DAMAGED : NOT_ENCODED;
}

static Outcome decode_zlib(GBytes *body, uint8_t *out, size_t *size)
{
    enum { GZIP_OR_ZLIB = 32 + MAX_WBITS };
    return inflate_as(GZIP_OR_ZLIB, body, out, size);
}

/* Some servers leave out zlib's header, which browsers accept. */
static Outcome decode_deflate(GBytes *body, uint8_t *out, size_t *size)
{
    size_t room = *size;
    Outcome outcome = decode_zlib(body, out, size);
    if (outcome != NOT_ENCODED || *size)
        return outcome;
    *size = room;
    return inflate_as(-MAX_WBITS, body, out, size);
}

static Outcome decode_brotli(GBytes *body, uint8_t *out, size_t *size)
{
    size_t unread, room = *size;
    const uint8_t *in = g_bytes_get_data(body, &unread);
    BrotliDecoderState *state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    BrotliDecoderResult result =
        state ? BrotliDecoderDecompressStream(state, &unread, &in, &room, &out, NULL) : BROTLI_DECODER_RESULT_ERROR;
    BrotliDecoderDestroyInstance(state);
    *size -= room;
    if (result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT)
        return NEEDS_ROOM;
    return result == BROTLI_DECODER_RESULT_SUCCESS && !unread ? DECODED : NOT_ENCODED;
}

static Outcome decode_zstd(GBytes *body, uint8_t *out, size_t *size)
{
    size_t result = ZSTD_decompress(out, *size, g_bytes_get_data(body, NULL), g_bytes_get_size(body));
    if (ZSTD_isError(result))
        return ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM : NOT_ENCODED;
    *size = result;
    return DECODED;
}

static Decoder *decoder_of(const HarEntry *entry)
{
    static const struct {
        const char *name;
        Decoder *decode;
    } decoders[] = {{"gzip", decode_zlib},
                    {"x-gzip", decode_zlib},
                    {"deflate", decode_deflate},
                    {"br", decode_brotli},
                    {"zstd", decode_zstd}};
    for (size_t i = 0; entry->may_be_encoded && i < G_N_ELEMENTS(decoders); i++)
        if (g_ascii_strcasecmp(har_header(entry->headers, "content-encoding"), decoders[i].name) == 0)
            return decoders[i].decode;
    return NULL;
}

/* `*free_bytes` is what is left for bodies that grow by more than HAR_MAX_EXPANSION. Each attempt takes from it. */
static bool decode(Har *har, HarEntry *entry, Decoder *decoder, size_t *free_bytes, GError **error)
{
    size_t encoded_bytes = g_bytes_get_size(entry->body), own_bytes = HAR_MAX_EXPANSION * encoded_bytes;
    size_t most_bytes = MIN(own_bytes + *free_bytes, ARCHIVE_MAX_BODY_BYTES);
    for (size_t room = MIN(8 * encoded_bytes, most_bytes);; room = MIN(4 * room, most_bytes)) {
        if (!har_check_room(2 * room, error))
            return false;
        g_autofree uint8_t *out = g_malloc(room);
        size_t size = room;
        Outcome outcome = decoder(entry->body, out, &size);
        if (outcome == NEEDS_ROOM && room < most_bytes)
            continue;
        *free_bytes -= MIN(*free_bytes, size - MIN(size, own_bytes));
        if (outcome == DAMAGED) {
            g_clear_pointer(&entry->body, g_bytes_unref);
            entry->lack = "it is still in gzip, and is cut short or damaged";
        }
        if (outcome == NOT_ENCODED || outcome == DAMAGED)
            return true;
        if (outcome == NEEDS_ROOM || (har->body_bytes += size) > HAR_MAX_BYTES)
            return error_set(
                error,
                "its compressed bodies unpack past the limit of %d times their size, %d MB for one or 4 GB "
                "in all; save the HAR with its bodies decoded",
                HAR_MAX_EXPANSION, ARCHIVE_MAX_BODY_BYTES / 1000000);
        g_bytes_unref(entry->body);
        entry->body = g_bytes_new_take(g_realloc(g_steal_pointer(&out), size + 1), size);
        entry->encoded_bytes = (double)encoded_bytes;
        return true;
    }
}

bool decoding_undo(Har *har, GError **error)
{
    size_t free_bytes = HAR_FREE_UNPACKED_BYTES;
    for (guint i = 0; i < har->entries->len; i++) {
        HarEntry *entry = har->entries->pdata[i];
        Decoder *decoder = decoder_of(entry);
        if (!interrupt_check(error) || (decoder && !decode(har, entry, decoder, &free_bytes, error))) {
            g_prefix_error(error, "cannot import the HAR: ");
            return false;
        }
        entry->may_be_encoded = false;
    }
    return true;
}
