/* One key, made at run time and never stored, and certificates for it. Chrome is told to trust the key. They are
 * self-signed, unless there is an authority, which is for clients that can be told to trust nothing else. */
#pragma once

#include "base/error.h"

#include <openssl/x509.h>

typedef struct Certs Certs;

Certs *certs_new(GError **error);
void certs_free(Certs *certs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Certs, certs_free)

/* The base64 SHA-256 of the public key, and the key. `certs` owns both. */
const char *certs_spki(const Certs *certs);
EVP_PKEY *certs_key(const Certs *certs);

/* Makes an authority, with a key of its own that is never stored either, to sign all later certificates. Returns its
 * certificate as PEM, which the caller frees. At most once. */
char *certs_add_authority(Certs *certs, GError **error);

/* A certificate for exactly these names and addresses, so that Chrome shares a connection among them and no others.
 * The caller frees it. NULL if OpenSSL fails. */
X509 *certs_issue(const Certs *certs, const char *const *hosts, size_t count);
