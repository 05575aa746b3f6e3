#include "archives/request.h"
#include "check.h"
#include "scene.h"

#define API "https://api.test/call"

static void record_post(Scene *scene, const char *url, const char *sent, const char *answer)
{
    Entry *entry = scene_record(scene, "POST", url, answer);
    entry->has_request_body = true;
    if (!sent)
        return;
    g_autoptr(GBytes) body = g_bytes_new(sent, strlen(sent));
    entry->request_hash = request_hash_body(scene->archive, body);
    entry->request_normal_hash = request_hash_normal_body(scene->archive, "application/json", body);
}

/* The answer, or "miss". */
static const char *post(Scene *scene, const char *url, const char *sent)
{
    g_autoptr(GBytes) body = sent ? g_bytes_new(sent, strlen(sent)) : NULL;
    scene_ask(scene, url, (SiteRequest){.method = "POST", .content_type = "application/json", .body = body});
    return scene->response.source == SOURCE_MISS ? "miss" : scene->text;
}

static void ignores_query_order_and_volatile_values(void **state)
{
    Scene *scene = *state;
    scene_record(scene, "GET", API "?id=1&t=111", "one");
    scene_record(scene, "GET", API "?id=2&t=112", "two")->server_ms = 12.5;
    archive_add_volatile_param(scene->archive, API, "t");
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(scene_get(scene, API "?t=999&id=2"), "two");
    assert_int_equal(scene->response.source, SOURCE_RECORDED);
    assert_int_equal(scene->response.server_us, 12500);
    scene_get(scene, API "?id=3&t=111");
    assert_int_equal(scene->response.status, 404);
    assert_int_equal(scene->response.source, SOURCE_MISS);
}

static void keeps_call_order_for_each_load(void **state)
{
    Scene *scene = *state;
    scene_record(scene, "GET", API, NULL)->status = 0;
    scene_record(scene, "GET", API, "before");
    scene_record(scene, "PUT", API, "put");
    scene_record(scene, "GET", API, "after");
    scene_open(scene, DOCUMENT_MERGED);
    for (uint64_t load = 0; load < 2; load++) {
        site_begin_load(scene->site, load);
        scene_get(scene, API);
        assert_int_equal(scene->response.status, 0);
        assert_string_equal(scene_get(scene, API), "before");
        assert_string_equal(scene_ask(scene, API, (SiteRequest){.method = "PUT"}), "put");
        assert_string_equal(scene_get(scene, API), "after");
        assert_string_equal(scene_get(scene, API), "after");
    }
}

static void never_answers_with_another_operation(void **state)
{
    Scene *scene = *state;
    record_post(scene, API, "{\"kind\":\"A\",\"n\":1}", "a");
    record_post(scene, API, "{\"kind\":\"B\",\"n\":1}", "b");
    record_post(scene, API "/only", "{\"operationName\":\"A\"}", "only");
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(post(scene, API, "{\"n\":1, \"kind\":\"B\"}"), "b");
    assert_string_equal(post(scene, API, "{\"kind\":\"A\",\"n\":1}"), "a");
    assert_string_equal(post(scene, API, "{\"kind\":\"C\",\"n\":1}"), "miss");
    const char *others[] = {"{\"operationName\":\"C\"}",
                            "{\"query\":\"\\n query C { c }\"}",
                            "{\"query\":\"{ c }\"}",
                            "[{\"jsonrpc\":\"2.0\",\"method\":\"c\"}]",
                            "x=1&action=c",
                            "mutation { c }"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_string_equal(post(scene, API "/only", others[i]), "miss");
}

static void answers_a_lone_body_that_has_changed(void **state)
{
    Scene *scene = *state;
    record_post(scene, API, "{\"at\":1}", "first");
    record_post(scene, API, "{\"at\":1}", "second");
    record_post(scene, API "?op=Feed", "{\"operationName\":\"Feed\",\"at\":1}", "feed");
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(post(scene, API, "{\"at\":2,\"query\":\"shoes\"}"), "first");
    assert_string_equal(post(scene, API, "{\"at\":1}"), "second");
    assert_string_equal(post(scene, API "?op=Feed", "{\"operationName\":\"Feed\",\"at\":2}"), "feed");
}

static void an_unseen_body_is_not_an_empty_one(void **state)
{
    Scene *scene = *state;
    record_post(scene, API, NULL, "blob");
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(post(scene, API, NULL), "miss");
    assert_string_equal(post(scene, API, "\xff\xfe"), "blob");
}

static void some_responses_have_no_body(void **state)
{
    Scene *scene = *state;
    scene_record(scene, "HEAD", API "/head", NULL)->body_bytes = 1234;
    scene_record(scene, "GET", API "/get", "12345");
    scene_record(scene, "GET", API "/204", NULL)->status = 204;
    scene_record(scene, "GET", API "/304", "stale")->status = 304;
    scene_open(scene, DOCUMENT_MERGED);
    const char *rows[][3] = {
        {"HEAD", API "/head", "1234"}, {"HEAD", API "/get", "5"}, {"GET", API "/204", NULL}, {"GET", API "/304", NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        scene_ask(scene, rows[i][1], (SiteRequest){.method = rows[i][0]});
        assert_int_equal(scene->response.source, SOURCE_RECORDED);
        assert_null(scene->response.body);
        assert_int_equal(g_strcmp0(scene_header(scene, "content-length"), rows[i][2]), 0);
    }
}

static void one_url_may_be_a_redirect_the_page_and_a_fetch(void **state)
{
    Scene *scene = *state;
    Entry *hop = scene_record_page(scene, PAGE_URL, NULL);
    hop->is_page = false;
    hop->status = 302;
    scene_record_page(scene, PAGE_URL, "page");
    scene_record(scene, "GET", PAGE_URL, "data");
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(scene_ask(scene, PAGE_URL, (SiteRequest){.fetch_dest = "empty"}), "data");
    scene_ask(scene, PAGE_URL, (SiteRequest){.fetch_dest = "document"});
    assert_int_equal(scene->response.status, 302);
    for (int i = 0; i < 2; i++)
        assert_string_equal(scene_ask(scene, PAGE_URL, (SiteRequest){.fetch_dest = "document"}), "page");
}

static void an_equal_query_wins_over_call_order(void **state)
{
    Scene *scene = *state;
    scene_record(scene, "GET", API "?url=banner1&w=8", "banner");
    scene_record(scene, "GET", API "?url=hero&w=8", "hero");
    scene_record(scene, "GET", API "?url=hero&w=8", "hero again");
    record_post(scene, API "?url=a", "{\"n\":1}", "one");
    record_post(scene, API "?url=b", "{\"n\":2}", "two");
    archive_add_volatile_param(scene->archive, API, "url");
    scene_open(scene, DOCUMENT_MERGED);
    for (uint64_t load = 0; load < 2; load++) {
        site_begin_load(scene->site, load);
        assert_string_equal(scene_get(scene, API "?w=8&url=hero"), "hero");
        assert_string_equal(scene_get(scene, API "?url=banner7&w=8"), "banner");
        assert_string_equal(scene_get(scene, API "?url=hero&w=8"), "hero again");
        assert_string_equal(post(scene, API "?url=a", "{\"n\":2}"), "two");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(ignores_query_order_and_volatile_values),
        scene_test(keeps_call_order_for_each_load),
        scene_test(never_answers_with_another_operation),
        scene_test(answers_a_lone_body_that_has_changed),
        scene_test(an_unseen_body_is_not_an_empty_one),
        scene_test(some_responses_have_no_body),
        scene_test(one_url_may_be_a_redirect_the_page_and_a_fetch),
        scene_test(an_equal_query_wins_over_call_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
