#include "certs/certs.h"
#include "check.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

static void a_certificate_covers_its_hosts_and_no_others(G_GNUC_UNUSED void **state)
{
    g_autoptr(Certs) certs = certs_new(NULL);
    const char *hosts[] = {"www.shop.test", "cdn.other.test", "192.0.2.7", "::1", "a.test,DNS:sneaked.test"};
    X509 *certificate = certs_issue(certs, hosts, G_N_ELEMENTS(hosts));
    assert_int_equal(X509_verify(certificate, certs_key(certs)), 1);
    assert_int_equal(X509_check_host(certificate, "www.shop.test", 0, 0, NULL), 1);
    assert_int_equal(X509_check_host(certificate, "cdn.other.test", 0, 0, NULL), 1);
    assert_int_equal(X509_check_ip_asc(certificate, "192.0.2.7", 0), 1);
    assert_int_equal(X509_check_ip_asc(certificate, "::1", 0), 1);
    assert_int_equal(X509_check_host(certificate, "api.shop.test", 0, 0, NULL), 0);
    assert_int_equal(X509_check_host(certificate, "sneaked.test", 0, 0, NULL), 0);
    X509_free(certificate);
}

static void every_run_has_a_key_of_its_own(G_GNUC_UNUSED void **state)
{
    g_autoptr(Certs) first = certs_new(NULL);
    g_autoptr(Certs) second = certs_new(NULL);
    assert_int_equal(strlen(certs_spki(first)), 44);
    assert_string_not_equal(certs_spki(first), certs_spki(second));
}

static X509 *add_authority(Certs *certs)
{
    g_autofree char *pem = certs_add_authority(certs, NULL);
    assert_null(strstr(pem, "KEY"));
    BIO *text = BIO_new_mem_buf(pem, -1);
    X509 *authority = PEM_read_bio_X509(text, NULL, NULL, NULL);
    BIO_free(text);
    return authority;
}

static int verify_strictly(X509 *leaf, X509 *authority)
{
    X509_STORE *store = X509_STORE_new();
    X509_STORE_CTX *context = X509_STORE_CTX_new();
    X509_STORE_add_cert(store, authority);
    X509_STORE_set_flags(store, X509_V_FLAG_X509_STRICT | X509_V_FLAG_CHECK_SS_SIGNATURE);
    X509_STORE_CTX_init(context, store, leaf, NULL);
    X509_STORE_CTX_set_purpose(context, X509_PURPOSE_SSL_SERVER);
    X509_verify_cert(context);
    int result = X509_STORE_CTX_get_error(context);
    X509_STORE_CTX_free(context);
    X509_STORE_free(store);
    return result;
}

static void an_authority_vouches_for_the_same_key_and_for_its_own_run_alone(G_GNUC_UNUSED void **state)
{
    g_autoptr(Certs) certs = certs_new(NULL);
    g_autoptr(Certs) later = certs_new(NULL);
    X509 *authority = add_authority(certs), *stranger = add_authority(later);
    const char *hosts[] = {"www.shop.test", "::1"};
    X509 *leaves[] = {certs_issue(certs, hosts, 2), certs_issue(certs, hosts, 2)};
    assert_int_equal(verify_strictly(leaves[0], authority), X509_V_OK);
    assert_int_equal(verify_strictly(leaves[0], stranger), X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY);
    assert_int_equal(EVP_PKEY_eq(X509_get0_pubkey(leaves[0]), certs_key(certs)), 1);
    assert_int_not_equal(EVP_PKEY_eq(X509_get0_pubkey(authority), certs_key(certs)), 1);
    assert_int_equal(X509_check_ca(leaves[0]), 0);
    assert_int_not_equal(ASN1_INTEGER_cmp(X509_get0_serialNumber(leaves[0]), X509_get0_serialNumber(leaves[1])), 0);
    X509_free(leaves[0]);
    X509_free(leaves[1]);
    X509_free(authority);
    X509_free(stranger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_certificate_covers_its_hosts_and_no_others),
        cmocka_unit_test(an_authority_vouches_for_the_same_key_and_for_its_own_run_alone),
        cmocka_unit_test(every_run_has_a_key_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
