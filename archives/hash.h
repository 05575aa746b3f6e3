/* The name of a body. OpenSSL computes it several times faster than GLib. */
#pragma once

#include <glib.h>

/* The SHA-256 of `bytes` in lower-case hex, which the caller frees. Any thread may call it. */
char *hash_of_bytes(GBytes *bytes);
