#include "certs/certs.h"
#include "check.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_certificate_covers_its_hosts_and_no_others),
        cmocka_unit_test(every_run_has_a_key_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
