#include "check.h"
#include "harness/field/redactor.h"

#define SITE "https://app2024.site.test:44321"

static void urls_lose_what_identifies(G_GNUC_UNUSED void **state)
{
    const char *const rows[][2] = {
        {"/users/42/orders/1234567?page=2", "/users/:id/orders/:id?page=2"},
        {"/d/6F9619FF-8B86-D011-B42D-00C04FC964FF/edit", "/d/:id/edit"},
        {"/find?q=ann.lee%2Bx%40mail.example.com&to=bo@x.org", "/find?q=:email&to=:email"},
        {"/c/cus_Nf3kd92jfLs0aQ?userId=ann&org_id=7&grid=on&id=b", "/c/cus_:id?userId=:id&org_id=:id&grid=on&id=:id"},
        {"/a?access_token=abc&sort=up#token=def", "/a?access_token=:redacted&sort=up#token=:redacted"},
        {"/v/eyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c2ln/x", "/v/:redacted/x"},
        {"/reset/Ab3-dE_fgh-IJ_klm-NOP_qr", "/reset/:id"},
        {"/go?next=%2Fusers%2F77%2Fposts%2F507f1f77bcf86cd799439011", "/go?next=%2Fusers%2F:id%2Fposts%2F:id"},
        {"/t/plain%20words/x?s=plain%20words", "/t/:redacted/x?s=:redacted"},
        {"/team/acme-corp/#/inbox/5", "/team/:redacted/#/inbox/:id"},
        {"/assets/vendor-react-dom-Bx3kgIYL.js", NULL},
        {"/api/v2/items?limit=100&preview=pr-123", NULL},
        {"/products/my-secret-note?t=open-sesame", "/products/:redacted?t=:redacted"},
        {"/img/logo@2x.png", NULL},
        {"/npm/react@18.2.0/index.js", NULL},
    };
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    g_ptr_array_add(patterns, g_regex_new("(?<=/team/)[^/]*", 0, 0, NULL));
    g_autoptr(Redactor) redactor = redactor_new(patterns);
    redactor_add_secret(redactor, "plain words");
    redactor_add_secret(redactor, "api");
    g_autoptr(SiteState) stored = site_state_new();
    site_state_add_item(stored, &(StoredItem){SITE, "x", "open-sesame"});
    site_state_add_item(stored,
                        &(StoredItem){SITE, "y", "{\"a\":[\"my-secret-note\",\"products\",\"/api/v2/items\"]}"});
    redactor_add_items(redactor, stored);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *url = g_strconcat(SITE, rows[i][0], NULL);
        g_autofree char *expected = g_strconcat(SITE, rows[i][rows[i][1] != NULL], NULL);
        g_autofree char *redacted = redactor_url(redactor, url);
        assert_string_equal(redacted, expected);
    }
}

static void messages_keep_only_our_words(G_GNUC_UNUSED void **state)
{
    g_autoptr(Redactor) redactor = redactor_new(NULL);
    g_autofree char *message = redactor_message(redactor, "after 90000 ms, https://me:pw@a.test/u/42: it hangs");
    assert_string_equal(message, "after 90000 ms, https://a.test/u/:id: it hangs");

    g_autofree char *one = redactor_page_error(redactor, "Uncaught TypeError: Ann has no order 123456");
    g_autofree char *alike = redactor_page_error(redactor, "Uncaught TypeError: Ann has no order 654321");
    g_autofree char *other = redactor_page_error(redactor, "Uncaught TypeError: x is null");
    assert_true(g_regex_match_simple("^TypeError #[0-9a-f]{8}$", one, 0, 0));
    assert_string_equal(one, alike);
    assert_string_not_equal(one, other);

    g_autofree char *literal = redactor_longest_literal("/u/:id/messages?to=:email");
    assert_string_equal(literal, "/messages?to=");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(urls_lose_what_identifies),
        cmocka_unit_test(messages_keep_only_our_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
