/* Content encodings: which a client accepts, and a streaming encoder whose memory does not grow with its input. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef enum {
    ENCODING_NONE,
    ENCODING_GZIP,
    ENCODING_BROTLI,
    ENCODING_ZSTD,
    ENCODING_DEFLATE,
    ENCODING_COUNT
} Encoding;

typedef struct {
    const char *name; /* as in content-encoding */
    int least_level, usual_level, most_level;
} EncodingTraits;

extern const EncodingTraits encoding_traits[ENCODING_COUNT];

/* ENCODING_NONE for NULL and for a name that is not known. */
Encoding encoding_from_name(const char *name);

/* `wanted` if an accept-encoding header (NULL if none was sent) allows it, else gzip, else none. Does not allocate. */
Encoding encoding_negotiate(Encoding wanted, const char *accept_encoding);

typedef struct {
    Encoding encoding;
    int level;
} Codec;

typedef enum { ENCODER_MORE, ENCODER_FLUSH, ENCODER_FINISH } EncoderStep;

typedef struct Encoder Encoder;

/* About the most memory that an encoder takes; 0 if that is a few megabytes. The libraries cannot survive a lack of it.
 */
uint64_t encoder_most_bytes(Codec codec, uint64_t total_bytes);

/* For exactly `total_bytes` of input. The encoding is not ENCODING_NONE. */
Encoder *encoder_new(Codec codec, uint64_t total_bytes);
void encoder_free(Encoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Encoder, encoder_free)

/* Appends to `output`. After ENCODER_FLUSH, the output so far decodes to the input so far. */
void encoder_write(Encoder *encoder, const uint8_t *input, size_t size, EncoderStep step, GByteArray *output);
