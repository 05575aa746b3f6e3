#include "base/files.h"
#include "scene.h"

#define PREVIEW "https://pr-7.shop.test"

static void assert_lines(const GPtrArray *lines, const char *expected)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++)
        g_string_append_printf(all, "%s%s", i ? ", " : "", (const char *)lines->pdata[i]);
    assert_string_equal(all->str, expected);
}

static void post(Scene *scene, const char *url, const char *operation, const char *answer)
{
    for (int load = 0; load < SCENE_LOADS; load++) {
        LoadRequest *request = scene_add(scene, load, "Fetch", url, answer);
        char *body = g_strdup_printf("{\"operationName\":\"%s\",\"at\":%u}", operation, g_random_int());
        request->method = "POST";
        request->has_request_body = true;
        request->request_body = g_bytes_new_take(body, strlen(body));
    }
}

static void only_what_is_lacking_is_added(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) first = scene_new(SHOP "/", "old page");
    scene_add_to_all(first, "Fetch", SHOP "/items?page=1", "old items");
    post(first, SHOP "/graphql", "A", "old a");
    for (int run = 0; run < SCENE_RUNS; run++)
        scene_add(first, run, "Fetch", SHOP "/late", NULL);
    scene_add(first, SCENE_BODIES, "Fetch", SHOP "/late", NULL)->status = 0;
    g_autoptr(Archive) old = scene_record(first, NULL);
    assert_new_string(scene_gaps(old), SHOP "/late");

    g_autoptr(Scene) second = scene_new(PREVIEW "/other", "new page");
    scene_add_to_all(second, "Script", PREVIEW "/main-b2.js", "new code");
    scene_add_to_all(second, "Fetch", PREVIEW "/items?page=1", "new items");
    scene_add_to_all(second, "Fetch", PREVIEW "/late", "late");
    scene_add_to_all(second, "Fetch", PREVIEW "/admin", "no")->status = 401;
    scene_add_to_all(second, "Fetch", PREVIEW "/busy", "no")->status = 429;
    scene_add_to_all(second, "Fetch", PREVIEW "/down", "no")->status = 503;
    post(second, PREVIEW "/graphql", "A", "new a");
    post(second, PREVIEW "/graphql", "B", "b");
    scene_add_header(second, scene_add_to_all(second, "Fetch", "https://api.test/offers", "offers"),
                     "access-control-allow-origin", PREVIEW);
    g_autoptr(Additions) added = scene_append(second);
    assert_lines(added->calls, "GET " SHOP "/late, POST " SHOP "/graphql, GET https://api.test/offers");
    assert_lines(added->refused, "GET " SHOP "/admin, GET " SHOP "/busy, GET " SHOP "/down");
    assert_lines(added->hosts, "api.test");
    assert_int_equal(added->closed_gaps, 1);

    g_autoptr(Archive) archive = archive_open("out", NULL);
    assert_string_equal(archive->salt, old->salt);
    assert_true(archive->field_ms[ROW_LCP] == old->field_ms[ROW_LCP]);
    assert_new_string(scene_gaps(archive), "");
    assert_new_string(scene_read_body(archive, archive_page(archive)->body), "old page");
    assert_new_string(scene_read_body(archive, scene_entry(archive, SHOP "/late", 0)->body), "late");
    assert_false(scene_entry(archive, SHOP "/graphql", 0)->appended);
    const Entry *offers = scene_entry(archive, "https://api.test/offers", 0);
    assert_true(offers->appended && offers->server_ms == 10);
    assert_string_equal(entry_header(offers, "access-control-allow-origin"), SHOP);
    g_autoptr(GPtrArray) bodies = files_list("out/bodies", NULL);
    assert_int_equal(bodies->len, archive->entries->len);

    g_autoptr(Additions) again = scene_append(second);
    assert_lines(again->calls, "");
}

static void a_new_session_gets_the_old_placeholder(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) first = scene_new(SHOP "/", "page"), second = scene_new(SHOP "/", "page");
    site_state_add_cookie(first->loads[SCENE_BODIES]->state_before,
                          &(Cookie){"id", "9f8eK7d6Zc5b4a3x", "shop.test", .path = "/"});
    site_state_add_cookie(second->loads[SCENE_BODIES]->state_before,
                          &(Cookie){"id", "Qw3rT7y1U9i0P2zz", "shop.test", .path = "/"});
    site_state_add_cookie(second->loads[SCENE_BODIES]->state_before,
                          &(Cookie){"version", "canary", "shop.test", .path = "/"});
    scene_add_to_all(second, "Fetch", SHOP "/me/Qw3rT7y1U9i0P2zz", "me");
    g_autoptr(Archive) old = scene_record(first, NULL);
    g_autoptr(Additions) added = scene_append(second);
    g_autofree char *call = g_strconcat("GET " SHOP "/me/", ((Cookie *)old->stand_ins->cookies->pdata[0])->value, NULL);
    assert_lines(added->calls, call);
    g_autoptr(Archive) archive = archive_open("out", NULL);
    assert_int_equal(archive->stand_ins->cookies->len, 1);
}

static void an_archive_that_changed_meanwhile_is_not_overwritten(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) first = scene_new(SHOP "/", "first"), second = scene_new(SHOP "/", "second");
    g_autoptr(Archive) old = scene_record(first, NULL);
    g_autoptr(ArchiveWriter) writer = archive_writer_new("out", NULL);
    assert_true(archive_writer_keep_bodies(writer, old, NULL));
    g_autoptr(Archive) new = scene_record(second, NULL);
    GError *error = NULL;
    assert_false(archive_writer_commit(writer, old, &error));
    assert_error_says(error, "was changed by something else meanwhile");
    assert_new_string(scene_read_body(new, archive_page(new)->body), "second");
}

static void an_operation_closes_no_gap_of_another(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) first = scene_new(SHOP "/", "page"), other = scene_new(SHOP "/", "page");
    post(first, SHOP "/graphql", "A", "a");
    post(first, SHOP "/graphql", "C", "c");
    GPtrArray *with_bodies = first->loads[SCENE_BODIES]->requests;
    ((LoadRequest *)with_bodies->pdata[with_bodies->len - 1])->status = 0;
    g_autoptr(Archive) old = scene_record(first, NULL);
    assert_int_equal(old->gaps->len, 1);

    post(other, SHOP "/graphql", "D", "d");
    g_autoptr(Additions) added = scene_append(other);
    assert_lines(added->calls, "POST " SHOP "/graphql");
    assert_int_equal(added->closed_gaps, 0);

    post(other, SHOP "/graphql", "C", "c");
    g_autoptr(Additions) later = scene_append(other);
    assert_int_equal(later->closed_gaps, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(only_what_is_lacking_is_added),
        scratch_test(a_new_session_gets_the_old_placeholder),
        scratch_test(an_archive_that_changed_meanwhile_is_not_overwritten),
        scratch_test(an_operation_closes_no_gap_of_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
