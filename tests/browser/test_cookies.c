/* Which cookies a load sets in a profile that has some, and which it deletes afterwards. No browser runs. */
#include "browser/cookies.h"
#include "check.h"

/* From a name, a domain, the next name... and a NULL. */
static json_t *jar_of(char *const *words)
{
    g_autoptr(json_t) list = json_array();
    for (; *words; words += 2)
        json_array_append_new(list, cookie_to_json(&(Cookie){words[0], "old", words[1], .path = "/"}));
    return cookies_by_identity(list);
}

static void a_cookie_replaces_its_namesake_on_a_parent_domain(G_GNUC_UNUSED void **unused)
{
    g_autoptr(json_t) present = jar_of((char *[]){"v", ".a.test", "v", "b.test", "w", ".a.test", NULL});
    g_autoptr(SiteState) state = site_state_new();
    site_state_add_cookie(state, &(Cookie){"v", "new", "app.a.test", .path = "/"});
    g_autoptr(json_t) cookies = cookies_for_state(state, "https://app.a.test/", present);
    assert_int_equal(json_object_size(cookies), 1);
    const json_t *cookie = json_object_iter_value(json_object_iter(cookies));
    assert_string_equal(message_text(cookie, "domain"), ".a.test");
    assert_string_equal(message_text(cookie, "value"), "new");
}

static void only_new_cookies_of_the_page_are_deleted(G_GNUC_UNUSED void **unused)
{
    g_autoptr(json_t) before = jar_of((char *[]){"session", "app.a.test", NULL});
    g_autoptr(json_t) after = jar_of((char *[]){"session", "app.a.test", "preview", ".a.test", "tab", "b.test", NULL});
    g_autoptr(json_t) renamed = jar_of((char *[]){"session.0", "app.a.test", NULL});
    g_autoptr(json_t) created = cookies_created(before, after, "app.a.test");
    g_autoptr(json_t) none = cookies_created(before, renamed, "app.a.test");
    assert_int_equal(json_object_size(created), 1);
    assert_contains(json_object_iter_key(json_object_iter(created)), "preview");
    assert_int_equal(json_object_size(none), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cookie_replaces_its_namesake_on_a_parent_domain),
        cmocka_unit_test(only_new_cookies_of_the_page_are_deleted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
