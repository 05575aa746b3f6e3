#include "archives/request.h"
#include "base/scratch.h"

static void credentials_in_a_query_become_hashes(G_GNUC_UNUSED void **state)
{
    static const char *const queries[] = {"token=HIDE",
                                          "a=1&access_token=HIDE&b=2",
                                          "API-Key=HIDE",
                                          "X-Amz-Signature=HIDE",
                                          "user%5Bpassword%5D=HIDE",
                                          "session=HIDE",
                                          "a=1;token=HIDE;b=2",
                                          "key=1;sid=HIDE",
                                          "next=%2Fcart%3Bjsessionid%3DHIDE",
                                          "variables=%7B%22id%22%3A1%2C%22password%22%3A%22a%5C%22HIDE%22%7D",
                                          "variables={%22in%22:{%22authToken%22:%22HIDE%22}}",
                                          "key=HIDE0123456789abcdef",
                                          "x=eyJhbGci.eyJHIDE.c2ln",
                                          "eyJhbGci.eyJHIDE.c2ln",
                                          "next=%2Fcb%3Ftoken%3DHIDE"};
    g_autoptr(Archive) archive = archive_new();
    g_autoptr(Archive) other = archive_new();
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        g_autofree char *url = g_strconcat("https://me:HIDE@a.test/p?", queries[i], "#HIDE", NULL);
        g_autofree char *scrubbed = request_scrub_url(archive, url);
        g_autofree char *salted_otherwise = request_scrub_url(other, url);
        assert_true(g_str_has_prefix(scrubbed, "https://a.test/p?"));
        assert_null(strstr(scrubbed, "HIDE"));
        assert_string_not_equal(scrubbed, salted_otherwise);
        assert_new_string(request_scrub_url(archive, scrubbed), scrubbed);
    }
}

static void other_urls_stay_byte_for_byte(G_GNUC_UNUSED void **state)
{
    static const char *const urls[] = {
        "https://a.test/@scope/x.js?", "https://a.test/a;v=2;sid=/b;;c//?family=Inter:wght@400;700",
        "https://a.test/?code=US&key=title&author=me&token=", "https://a.test/100%?q=%zz&&b=%2f+|&flag"};
    g_autoptr(Archive) archive = archive_new();
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++)
        assert_new_string(request_scrub_url(archive, urls[i]), urls[i]);
}

static void urls_in_headers_are_scrubbed(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        {"location", "../next?token=HIDE#/route"},
        {"location", "//a.test/#access_token=HIDE&a=1"},
        {"location", "https://a.test/cart;v=2;jsessionid=HIDE/item;sid=HIDE;w=3?a=1"},
        {"link", "</a.css>; rel=preload, </b.js?sig=HIDE>; rel=modulepreload"},
        {"refresh", "0; URL='/next?token=HIDE'"},
    };
    g_autoptr(Archive) archive = archive_new();
    g_autofree char *scrubbed = request_scrub_reference(archive, "?token=HIDE");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) expected = g_string_new(rows[i][1]);
        g_string_replace(expected, "HIDE", scrubbed + strlen("?token="), 0);
        assert_new_string(request_scrub_header(archive, rows[i][0], rows[i][1]), expected->str);
    }
}

static void keys_ignore_order_and_volatile_values_only(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *one, *other;
        bool equal;
    } rows[] = {
        {"https://a.test/a?id=2&t=112", "https://A.test:443/a?t=999&id=2#x", true},
        {"https://a.test/a?id=1&t=1", "https://a.test/a?id=2&t=1", false},
        {"https://a.test/b?t=1", "https://a.test/b?t=2", false},
        {"https://a.test/app.js?1699", "https://a.test/app.js?1700", true},
        {"https://a.test/b?1699", "https://a.test/b?1700", false},
        {"https://a.test/b?token=1", "https://a.test/b?token=2", false},
        {"https://a.test", "https://a.test/?", true},
        {"https://a.test/", "http://a.test/", false},
    };
    g_autoptr(Archive) archive = archive_new();
    archive_add_volatile_param(archive, "https://a.test/app.js", "");
    archive_add_volatile_param(archive, "https://a.test/a", "t");
    archive_add_volatile_param(archive, "https://a.test/a", "nonce");
    archive_add_volatile_param(archive, "https://a.test/a", "t");
    assert_int_equal(archive->volatile_params->len, 3);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *scrubbed = request_scrub_url(archive, rows[i].one);
        g_autofree char *one = request_key(archive, "GET", scrubbed);
        g_autofree char *other = request_key(archive, "GET", rows[i].other);
        assert_new_string(request_key(archive, "GET", rows[i].one), one);
        if (g_str_equal(one, other) != rows[i].equal)
            fail_msg("row %zu: %s and %s", i, one, other);
    }
}

static void scrubbing_twice_changes_nothing(G_GNUC_UNUSED void **state)
{
    static const char *const pieces[] = {"?",   "&",     "=",   "#",   "/", "@", "%",         "%3F",
                                         "%3D", "token", "key", "eyJ", ".", "a", "redacted-", "0123456789abcdef"};
    g_autoptr(Archive) archive = archive_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) url = g_string_new("https://a.test");
        for (int i = 0; i < 12; i++)
            g_string_append(url, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *once = request_scrub_url(archive, url->str);
        g_autofree char *key = request_key(archive, "GET", url->str);
        assert_new_string(request_scrub_url(archive, once), once);
        assert_new_string(request_key(archive, "GET", once), key);
    }
}

#define PART(boundary, name, value) \
    "--" boundary "\r\nContent-Disposition: form-data; name=" name "\r\n\r\n" value "\r\n"

static void normal_hashes_ignore_accidents_of_encoding(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *type, *one, *other;
        bool equal;
    } rows[] = {
        {NULL, "{\"a\":1,\"b\":{\"c\":2,\"d\":3}}", " { \"b\": {\"d\":3,\"c\":2}, \"a\": 1 }", true},
        {"application/json", "[1,2]", "[2,1]", false},
        {"application/json", "{\"id\":9007199254740993}", "{\"id\":9007199254740992}", false},
        {"application/x-www-form-urlencoded; charset=UTF-8", "a=1&b=2", "b=2&a=1", true},
        {"text/plain", "a=1&b=2", "b=2&a=1", false},
        {"multipart/form-data", PART("X", "a", "1") PART("X", "b", "2") "--X--",
         PART("YY", "b", "2") PART("YY", "a", "1") "--YY--", true},
        {"multipart/form-data", PART("X", "a", "1") "--X--", PART("X", "a", "2") "--X--", false},
        {"multipart/form-data", "", "\r", false},
    };
    g_autoptr(Archive) archive = archive_new();
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GBytes) one = g_bytes_new(rows[i].one, strlen(rows[i].one));
        g_autoptr(GBytes) other = g_bytes_new(rows[i].other, strlen(rows[i].other));
        g_autofree char *exact = request_hash_body(archive, one);
        g_autofree char *other_exact = request_hash_body(archive, other);
        g_autofree char *normal = request_hash_normal_body(archive, rows[i].type, one);
        g_autofree char *other_normal = request_hash_normal_body(archive, rows[i].type, other);
        assert_string_not_equal(exact, other_exact);
        if (g_str_equal(normal, other_normal) != rows[i].equal)
            fail_msg("row %zu", i);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(credentials_in_a_query_become_hashes),
        cmocka_unit_test(other_urls_stay_byte_for_byte),
        cmocka_unit_test(urls_in_headers_are_scrubbed),
        cmocka_unit_test(keys_ignore_order_and_volatile_values_only),
        cmocka_unit_test(scrubbing_twice_changes_nothing),
        cmocka_unit_test(normal_hashes_ignore_accidents_of_encoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
