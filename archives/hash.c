#include "archives/hash.h"

#include <openssl/sha.h>

char *hash_of_bytes(GBytes *bytes)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    if (!SHA256(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), digest))
        g_error("OpenSSL has no SHA-256");
    char *hex = g_malloc0(2 * sizeof digest + 1);
    for (size_t i = 0; i < sizeof digest; i++) {
        hex[2 * i] = "0123456789abcdef"[digest[i] >> 4];
        hex[2 * i + 1] = "0123456789abcdef"[digest[i] & 15];
    }
    return hex;
}
