#include "certs/certs.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/sha.h>
#include <openssl/x509v3.h>

enum { DAY_S = 24 * 3600, LIFE_DAYS = 30, SERIAL_BITS = 127 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)

struct Certs {
    EVP_PKEY *key;
    char *spki;
    X509 *authority; /* may be NULL, like its key */
    EVP_PKEY *authority_key;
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
    EVP_PKEY_free(certs->authority_key);
    X509_free(certs->authority);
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

/* Self-issued, with neither extensions nor a signature yet. */
static X509 *certificate_new(const char *name, EVP_PKEY *key)
{
    g_autoptr(X509) certificate = X509_new();
    X509_NAME *subject = certificate ? X509_get_subject_name(certificate) : NULL;
    bool made = subject && X509_set_version(certificate, X509_VERSION_3) &&
                ASN1_INTEGER_set(X509_get_serialNumber(certificate), g_random_int_range(1, G_MAXINT32)) &&
                X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY_S) &&
                X509_gmtime_adj(X509_getm_notAfter(certificate), (long)LIFE_DAYS * DAY_S) &&
                X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, (const unsigned char *)name, -1, -1, 0) &&
                X509_set_issuer_name(certificate, subject) && X509_set_pubkey(certificate, key);
    return made ? g_steal_pointer(&certificate) : NULL;
}

/* NSS refuses a second certificate with one issuer and serial number, so these are too long to repeat. */
static bool draw_serial(X509 *certificate)
{
    BIGNUM *number = BN_new();
    bool drawn = number && BN_rand(number, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
                 BN_to_ASN1_INTEGER(number, X509_get_serialNumber(certificate));
    BN_free(number);
    return drawn;
}

typedef struct {
    int id;
    const char *value;
} Extension;

static const Extension authority_extensions[] = {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                                 {NID_key_usage, "critical,keyCertSign,cRLSign"},
                                                 {NID_subject_key_identifier, "hash"},
                                                 {NID_authority_key_identifier, "keyid:always"},
                                                 {0}};

static const Extension leaf_extensions[] = {{NID_basic_constraints, "critical,CA:FALSE"},
                                            {NID_key_usage, "critical,digitalSignature"},
                                            {NID_ext_key_usage, "serverAuth"},
                                            {NID_subject_key_identifier, "hash"},
                                            {NID_authority_key_identifier, "keyid:always"},
                                            {0}};

static bool sign_as_authority(const Certs *certs, X509 *certificate, const Extension *extensions)
{
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, certs->authority, certificate, NULL, NULL, 0);
    bool made = draw_serial(certificate) && X509_set_issuer_name(certificate, X509_get_subject_name(certs->authority));
    for (; made && extensions->value; extensions++) {
        X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, extensions->id, extensions->value);
        made = extension && X509_add_ext(certificate, extension, -1);
        X509_EXTENSION_free(extension);
    }
    return made && X509_sign(certificate, certs->authority_key, EVP_sha256());
}

static char *to_pem(const X509 *certificate)
{
    BIO *memory = BIO_new(BIO_s_mem());
    char *text = NULL;
    long length = memory && PEM_write_bio_X509(memory, certificate) ? BIO_get_mem_data(memory, &text) : 0;
    char *pem = g_strndup(text, (size_t)length);
    BIO_free(memory);
    return pem;
}

char *certs_add_authority(Certs *certs, GError **error)
{
    /* A trust store may still have the authority of an earlier run, and finds issuers by name. */
    g_autofree char *name = g_strdup_printf("Reprise CA %08x%08x", g_random_int(), g_random_int());
    certs->authority_key = EVP_EC_gen("P-256");
    certs->authority = certs->authority_key ? certificate_new(name, certs->authority_key) : NULL;
    bool made = certs->authority && sign_as_authority(certs, certs->authority, authority_extensions);
    char *pem = made ? to_pem(certs->authority) : NULL;
    if (!pem)
        error_set(error, "OpenSSL cannot make a CA: %s", ERR_error_string(ERR_get_error(), NULL));
    return pem;
}

X509 *certs_issue(const Certs *certs, const char *const *hosts, size_t count)
{
    g_autoptr(X509) certificate = certificate_new("Reprise", certs->key);
    if (!certificate || !add_names(certificate, hosts, count))
        return NULL;
    bool made = certs->authority ? X509_set1_notAfter(certificate, X509_get0_notAfter(certs->authority)) &&
                                       sign_as_authority(certs, certificate, leaf_extensions)
                                 : X509_sign(certificate, certs->key, EVP_sha256());
    return made ? g_steal_pointer(&certificate) : NULL;
}
