#include "certs/certs.h"

#include <openssl/err.h>
#include <openssl/sha.h>
#include <openssl/x509v3.h>

enum { DAY_S = 24 * 3600 };

struct Certs {
    EVP_PKEY *key;
    char *spki;
};

Certs *certs_new(GError **error)
{
    g_autoptr(Certs) certs = g_new0(Certs, 1);
    certs->key = EVP_EC_gen("P-256");
    unsigned char *der = NULL, digest[SHA256_DIGEST_LENGTH];
    int length = certs->key ? i2d_PUBKEY(certs->key, &der) : 0;
    if (length <= 0) {
        error_set(error, "OpenSSL cannot make a key: %s", ERR_error_string(ERR_get_error(), NULL));
        return NULL;
    }
    certs->spki = g_base64_encode(SHA256(der, (size_t)length, digest), sizeof digest);
    OPENSSL_free(der);
    return g_steal_pointer(&certs);
}

void certs_free(Certs *certs)
{
    if (!certs)
        return;
    EVP_PKEY_free(certs->key);
    g_free(certs->spki);
    g_free(certs);
}

const char *certs_spki(const Certs *certs)
{
    return certs->spki;
}

EVP_PKEY *certs_key(const Certs *certs)
{
    return certs->key;
}

static bool add_names(X509 *certificate, const char *const *hosts, size_t count)
{
    GENERAL_NAMES *names = GENERAL_NAMES_new();
    bool added = names;
    for (size_t i = 0; added && i < count; i++) {
        GENERAL_NAME *name =
            a2i_GENERAL_NAME(NULL, NULL, NULL, g_hostname_is_ip_address(hosts[i]) ? GEN_IPADD : GEN_DNS, hosts[i], 0);
        added = name && sk_GENERAL_NAME_push(names, name);
    }
    added = added && X509_add1_ext_i2d(certificate, NID_subject_alt_name, names, 0, X509V3_ADD_DEFAULT) == 1;
    GENERAL_NAMES_free(names);
    return added;
}

X509 *certs_issue(const Certs *certs, const char *const *hosts, size_t count)
{
    X509 *certificate = X509_new();
    X509_NAME *subject = certificate ? X509_get_subject_name(certificate) : NULL;
    if (subject && X509_set_version(certificate, X509_VERSION_3) &&
        ASN1_INTEGER_set(X509_get_serialNumber(certificate), g_random_int_range(1, G_MAXINT32)) &&
        X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY_S) &&
        X509_gmtime_adj(X509_getm_notAfter(certificate), 30 * DAY_S) &&
        X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, (const unsigned char *)"Reprise", -1, -1, 0) &&
        X509_set_issuer_name(certificate, subject) && X509_set_pubkey(certificate, certs->key) &&
        add_names(certificate, hosts, count) && X509_sign(certificate, certs->key, EVP_sha256()))
        return certificate;
    X509_free(certificate);
    return NULL;
}
