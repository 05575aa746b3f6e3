#include "check.h"
#include "fixtures.h"
#include "harness/replay/login.h"

static void add_cookie(SiteState *state, char *name, char *value, char *domain)
{
    site_state_add_cookie(state,
                          &(Cookie){.name = name, .value = value, .domain = domain, .path = "/", .http_only = true});
}

/* "name=value" of the cookies and items, then of the loose cookies. */
static char *describe(const Login *login)
{
    GString *all = g_string_new(NULL);
    for (guint i = 0; i < login->state->cookies->len; i++) {
        const Cookie *cookie = login->state->cookies->pdata[i];
        g_string_append_printf(all, "%s=%s ", cookie->name, cookie->value);
    }
    for (guint i = 0; i < login->state->items->len; i++) {
        const StoredItem *item = login->state->items->pdata[i];
        g_string_append_printf(all, "%s=%s ", item->key, item->value);
    }
    g_autofree char *loose = g_strjoinv(" ", (char **)login->cookies->pdata);
    g_string_append_printf(all, "| %s", loose);
    return g_string_free(all, FALSE);
}

static void an_archive_with_only_names_gets_placeholders(G_GNUC_UNUSED void **state)
{
    g_autoptr(Archive) archive = archive_new();
    g_ptr_array_add(archive->cookie_names, g_strdup("session"));
    g_ptr_array_add(archive->cookie_names, g_strdup("theme"));
    g_autoptr(Login) login = login_new(archive, (const char *[]){"theme=dark", NULL}, NULL);
    g_autofree char *all = describe(login);
    assert_string_equal(all, "| theme=dark session=reprise");
}

static void real_values_replace_stand_ins(G_GNUC_UNUSED void **state)
{
    g_autoptr(Archive) archive = archive_new();
    archive->url = g_strdup("https://www.site.test/");
    add_cookie(archive->stand_ins, "sid", "aaaa1111", ".site.test");
    add_cookie(archive->stand_ins, "sid", "bbbb2222", "other.test");
    add_cookie(archive->stand_ins, "csrf", "cccc%2F33", "www.site.test");
    site_state_add_item(archive->stand_ins, &(StoredItem){"https://www.site.test", "auth", "{\"token\":\"dddd4444\"}"});
    g_autoptr(SiteState) saved = site_state_new();
    add_cookie(saved, "sid", "outvoted", ".site.test");
    add_cookie(saved, "csrf", "real%2Fcsrf", "www.site.test");
    add_cookie(saved, "more", "1", "www.site.test");
    site_state_add_item(saved, &(StoredItem){"https://www.site.test", "auth", "{\"token\":\"real/token\"}"});

    g_autoptr(Login) login = login_new(archive, (const char *[]){" sid = real-sid", "new=2", NULL}, saved);
    g_autofree char *all = describe(login);
    assert_string_equal(all,
                        "sid=real-sid sid=bbbb2222 csrf=real%2Fcsrf more=1 auth={\"token\":\"real/token\"} | new=2");
    assert_true(((const Cookie *)login->state->cookies->pdata[0])->http_only);

    g_autofree char *url = g_strdup("/real-sid/1?c=real/csrf&t=real%2Ftoken");
    login_mask(login, &url);
    assert_string_equal(url, "/aaaa1111/1?c=cccc/33&t=dddd4444");
}

static void a_credential_with_no_stand_in_is_not_repeated(G_GNUC_UNUSED void **state)
{
    g_autoptr(Archive) archive = archive_new();
    g_autoptr(SiteState) saved = site_state_new();
    add_cookie(saved, "id", "s%3A9fK2x81LqP0z", "app.test");
    const char *stored = "{\"view\":\"order-list\",\"token\":\"my-own-secret\"}";
    site_state_add_item(saved, &(StoredItem){"https://app.test", "app", (char *)stored});
    g_autoptr(Login) login = login_new(archive, (const char *[]){"session=top-secret", "tab=dashboard", NULL}, saved);
    g_autofree char *url = g_strdup("/dashboard/order-list/my-own-secret?a=s%3A9fK2x81LqP0z&b=top-secret");
    login_mask(login, &url);
    assert_string_equal(url, "/dashboard/order-list/REDACTED?a=REDACTED&b=REDACTED");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_archive_with_only_names_gets_placeholders),
        cmocka_unit_test(real_values_replace_stand_ins),
        cmocka_unit_test(a_credential_with_no_stand_in_is_not_repeated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
