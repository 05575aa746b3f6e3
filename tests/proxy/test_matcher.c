#include "archives/request.h"
#include "archives/request_body.h"
#include "base/scratch.h"
#include "proxy/matcher.h"
#include "proxy/miss.h"
#include "scene.h"

#define API "https://api.test/call"

/* As an archive from before request fields has it. */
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

/* JSON with ' for ". */
static GBytes *json_body(const char *text)
{
    return g_bytes_new_take(g_strdelimit(g_strdup(text), "'", '"'), strlen(text));
}

static Entry *record_call(Scene *scene, const char *url, const char *sent, const char *answer)
{
    Entry *entry = scene_record(scene, "POST", url, answer);
    g_autoptr(GBytes) body = json_body(sent);
    entry->has_request_body = true;
    request_body_describe(scene->archive, NULL, body, entry);
    return entry;
}

static const char *call(Scene *scene, const char *url, const char *sent)
{
    g_autofree char *text = g_strdelimit(g_strdup(sent), "'", '"');
    return post(scene, url, text);
}

static void a_call_matches_by_operation_and_arguments(void **state)
{
    Scene *scene = *state;
    record_call(scene, API, "{'operationName':'A','variables':{'id':1},'requestId':'x'}", "a");
    record_call(scene, API, "{'query':'query B { b(n: 1, m: 2) }','extensions':{'traceId':'x'}}", "b");
    record_call(scene, API, "[{'operationName':'A','requestId':1},{'operationName':'B','requestId':2}]", "a and b");
    record_call(scene, API, "{'id':'stored1','variables':{}}", "stored");
    record_call(scene, API, "{'operationName':'Ticket','variables':{'requestId':1}}", "ticket");
    record_call(scene, API, "{'operationName':'List','variables':{'pageToken':'p1'}}", "page");
    record_call(scene, API "/login", "{'user':'ann','password':'one'}", "welcome");
    record_call(scene, API "/user", "{'id':1}", "user");
    record_call(scene, API "/log", "{'event':'a'}", NULL)->status = 204;
    scene_open(scene, DOCUMENT_MERGED);
    const char *rows[][3] = {
        {API, "{'extensions':{'traceId':'y'},'query':'query B{\\n b(n:1 m:2) # note\\n}'}", "b"},
        {API, "{'requestId':'y','variables':{'id':1},'operationName':'A'}", "a"},
        {API, "{'operationName':'A','variables':{'id':2},'requestId':'x'}", "miss"},
        {API, "{'operationName':'A','variables':{'id':'1'},'requestId':'x'}", "miss"},
        {API, "{'operationName':'C','variables':{'id':1},'requestId':'x'}", "miss"},
        {API, "[{'requestId':8,'operationName':'A'},{'requestId':9,'operationName':'B'}]", "a and b"},
        {API, "[{'operationName':'B','requestId':1},{'operationName':'A','requestId':2}]", "miss"},
        {API, "[{'operationName':'A','variables':{'id':1},'requestId':'x'}]", "miss"},
        {API, "{'variables':{},'id':'stored1'}", "stored"},
        {API, "{'variables':{},'id':'stored2'}", "miss"},
        {API, "{'operationName':'Ticket','variables':{'requestId':2}}", "miss"},
        {API, "{'operationName':'List','variables':{'pageToken':'p2'}}", "miss"},
        {API "/login", "{'user':'ann','password':'two'}", "welcome"},
        {API "/login", "{'user':'bob','password':'one'}", "miss"},
        {API "/user", "{'id':2}", "miss"},
        {API "/log", "{'operationName':'C'}", "miss"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (g_strcmp0(call(scene, rows[i][0], rows[i][1]), rows[i][2]) != 0)
            fail_msg("%s did not get %s", rows[i][1], rows[i][2]);
    call(scene, API "/log", "{'event':'b','more':1}");
    assert_int_equal(scene->response.status, 204);
}

static void call_numbers_do_not_change_the_order(void **state)
{
    Scene *scene = *state;
    record_call(scene, API, "{'jsonrpc':'2.0','id':1,'method':'poll'}", "first");
    record_call(scene, API, "{'jsonrpc':'2.0','id':2,'method':'poll'}", "second");
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(call(scene, API, "{'jsonrpc':'2.0','id':1,'method':'new'}"), "miss");
    assert_string_equal(call(scene, API, "{'jsonrpc':'2.0','id':2,'method':'poll'}"), "first");
    assert_string_equal(call(scene, API, "{'jsonrpc':'2.0','id':3,'method':'poll'}"), "second");
}

static void a_name_ignored_at_replay_covers_queries_and_bodies(void **state)
{
    Scene *scene = *state;
    record_call(scene, API "?v=1", "{'op':'A','client':{'v':1},'id':1}", "a");
    scene_record(scene, "GET", API "?variables=%7B%22v%22%3A1%2C%22id%22%3A1%7D", "get");
    scene_open(scene, DOCUMENT_MERGED);
    Archive view = *scene->archive;
    g_autoptr(GPtrArray) names = view.ignored_params = g_ptr_array_new();
    g_ptr_array_add(names, "v");
    g_ptr_array_add(names, "op");
    const char *rows[][4] = {
        {"POST", "/call?v=2", "{'op':'A','client':{'v':2},'id':1}", "0"},
        {"POST", "/call", "{'op':'A','client':{'v':[2,3]},'id':1}", "0"},
        {"POST", "/call?v=2", "{'op':'A','client':{'v':2},'id':2}", "miss"},
        {"POST", "/call?v=2", "{'op':'B','client':{'v':2},'id':1}", "miss"},
        {"GET", "/call?variables={%22id%22:1,%22v%22:2}", "", "1"},
        {"GET", "/call?variables={%22id%22:2,%22v%22:1}", "", "miss"},
    };
    Matcher *matcher = matcher_new(&view);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GBytes) body = json_body(rows[i][2]);
        SiteRequest request = {
            .method = rows[i][0], .scheme = "https", .authority = "api.test", .path = rows[i][1], .body = body};
        guint index;
        assert_new_string(matcher_match(matcher, &request, &index) ? g_strdup_printf("%u", index) : g_strdup("miss"),
                          rows[i][3]);
    }
    matcher_free(matcher);
}

static void a_retry_gets_past_its_failed_attempt(void **state)
{
    Scene *scene = *state;
    record_call(scene, API, "{'op':'A','requestId':1}", NULL)->status = 0;
    record_call(scene, API, "{'op':'A','requestId':2}", "worked");
    scene_record(scene, "GET", API "/down", NULL)->status = 0;
    scene_open(scene, DOCUMENT_MERGED);
    call(scene, API, "{'op':'A','requestId':1}");
    assert_int_equal(scene->response.status, 0);
    assert_string_equal(call(scene, API, "{'op':'A','requestId':1}"), "worked");
    for (int i = 0; i < 2; i++) {
        scene_get(scene, API "/down");
        assert_int_equal(scene->response.status, 0);
    }
}

static void a_callback_may_be_any_plain_name(void **state)
{
    Scene *scene = *state;
    const Entry *entry = scene_record(scene, "GET", API "?q=1&callback=cb1", "cb1(1)");
    const char *rows[][2] = {{"/call?callback=app.done%5B3%5D&q=1", "app.done[3]"},
                             {"/call?q=1&callback=cb1", "the same"},
                             {"/call?q=1&callback=alert(1)", "miss"},
                             {"/call?q=2&callback=cb2", "miss"},
                             {"/call?q=1", "miss"}};
    Matcher *matcher = matcher_new(scene->archive);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        SiteRequest request = {.method = "GET", .scheme = "https", .authority = "api.test", .path = rows[i][0]};
        g_autofree char *recorded = NULL, *asked = NULL;
        guint index;
        bool matches = matcher_match(matcher, &request, &index);
        if (matches && matcher_callback(scene->archive, entry, &request, &recorded, &asked))
            assert_string_equal(recorded, "cb1");
        assert_string_equal(asked ? asked : matches ? "the same" : "miss", rows[i][1]);
    }
    matcher_free(matcher);
}

static void a_miss_names_the_nearest_request_and_no_value(void **state)
{
    Scene *scene = *state;
    scene_record(scene, "GET", API "?id=1&sort=a&lang=de", "");
    scene_record(scene, "GET", API "?id=1&token=HIDE", "");
    scene_record(scene, "GET", "https://api.test/assets/main-1a2b.js", "");
    record_call(scene, API "/g", "{'operationName':'A','variables':{'id':2}}", "");
    record_call(scene, API "/g", "{'operationName':'B','variables':{'id':1,'old':1}}", "");
    scene_open(scene, DOCUMENT_MERGED);
    static const struct {
        const char *method, *host, *path, *body, *operation, *nearest, *difference;
    } rows[] = {
        {"GET", "api.test", "/call?id=2&sort=b&lang=de", "", NULL, "?id=1&sort=a",
         "query parameters 'id', 'sort' differ"},
        {"GET", "api.test", "/call?id=1&token=HIDE2", "", NULL, "token=redacted", "query parameter 'token' differs"},
        {"PUT", "api.test", "/call?id=1&token=HIDE", "", NULL, "token=redacted", "it was recorded with GET"},
        {"POST", "api.test", "/call/g", "{'operationName':'B','variables':{'id':2,'new':'HIDE'}}", "B", "/g",
         "body field 'variables/id' differs; body field 'variables/new' is new; 1 body field is missing"},
        {"POST", "api.test", "/call/g", "{'operationName':'C','variables':{'id':2}}", "C", "/g",
         "it is another operation; body field 'operationName' differs"},
        {"GET", "api.test", "/assets/main-9f8e.js", "", NULL, "main-1a2b", "the path differs"},
        {"GET", "cdn.test", "/assets/main-1a2b.js", "", NULL, "main-1a2b", "the origin differs"},
        {"GET", "other.test", "/x?query=query+Me{me}", "", "Me", NULL, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GBytes) body = json_body(rows[i].body);
        SiteRequest request = {
            .method = rows[i].method, .scheme = "https", .authority = rows[i].host, .path = rows[i].path, .body = body};
        g_autoptr(Miss) miss = miss_new(&request);
        miss_explain(miss, scene->site, &request);
        assert_int_equal(g_strcmp0(miss->operation, rows[i].operation), 0);
        if (!rows[i].nearest) {
            assert_null(miss->nearest_url);
            continue;
        }
        assert_contains(miss->nearest_url, rows[i].nearest);
        assert_string_equal(miss->difference, rows[i].difference);
    }
}

static void a_body_that_never_changed_answers_no_other(void **state)
{
    Scene *scene = *state;
    scene->archive->clock_ms = 1.7e12;
    record_call(scene, API, "user 1", "one");
    record_call(scene, API "/stamped", "at 1", "stamped");
    archive_add_volatile_field(scene->archive, API "/stamped", REQUEST_BODY_WHOLE);
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(call(scene, API, "user 1"), "one");
    assert_string_equal(call(scene, API, "user 2"), "miss");
    assert_string_equal(call(scene, API "/stamped", "at 2"), "stamped");
}

static void counters_do_not_count_and_short_tokens_do(void **state)
{
    Scene *scene = *state;
    static const struct {
        const char *recorded, *asked;
        bool matches;
    } rows[] = {
        {"{'operationName':'A','variables':{},'id':1}", "{'operationName':'A','variables':{},'id':2}", true},
        {"{'operationName':'B','rid':1}", "{'operationName':'B','rid':2}", true},
        {"{'op':'C','args':[1],'msgId':1}", "{'op':'C','args':[1],'msgId':2}", true},
        {"{'op':'D','messageId':1}", "{'op':'D','messageId':2}", false},
        {"{'op':'E','variables':{'seq':1}}", "{'op':'E','variables':{'seq':2}}", false},
        {"{'op':'F','variables':{},'id':'1f'}", "{'op':'F','variables':{},'id':'2f'}", false},
        {"{'op':'G','variables':{'token':'ETH'}}", "{'op':'G','variables':{'token':'BTC'}}", false},
        {"{'op':'H','sessionId':3}", "{'op':'H','sessionId':4}", false},
        {"{'query':'{ a(token: \\'ETH\\') }'}", "{'query':'{ a(token: \\'BTC\\') }'}", false},
        {"{'op':'I','token':'12345678'}", "{'op':'I','token':'87654321'}", true},
        {"{'op':'J','pin':1,'otp':1,'cvv':1,'pwd':'a'}", "{'op':'J','pin':2,'otp':2,'cvv':2,'pwd':'b'}", true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        record_call(scene, API, rows[i].recorded, rows[i].recorded);
    scene_open(scene, DOCUMENT_MERGED);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_string_equal(call(scene, API, rows[i].asked), rows[i].matches ? rows[i].recorded : "miss");
}

static void a_time_that_recurs_does_not_change_the_order(void **state)
{
    Scene *scene = *state;
    const char *urls[] = {API "?t=1700000100", API "?t=1700000101"};
    const char *bodies[] = {"{'t':1700000100}", "{'t':1700000101}"}, *answers[] = {"v1", "v2"};
    for (size_t i = 0; i < 2; i++) {
        scene_record(scene, "GET", urls[i], answers[i]);
        record_call(scene, API, bodies[i], answers[i]);
    }
    g_ptr_array_add(scene->archive->ignored_params, g_strdup("t"));
    scene_open(scene, DOCUMENT_MERGED);
    for (size_t time = 0; time < 2; time++) {
        site_begin_load(scene->site, 0);
        for (size_t i = 0; i < 2; i++) {
            assert_string_equal(scene_get(scene, urls[time]), answers[i]);
            assert_string_equal(call(scene, API, bodies[time]), answers[i]);
        }
    }
}

static void only_a_plain_success_answers_any_body(void **state)
{
    Scene *scene = *state;
    record_call(scene, API "/moved", "{'a':1}", NULL)->status = 303;
    record_call(scene, API "/refused", "{'a':1}", NULL)->status = 401;
    entry_add_header(record_call(scene, API "/made", "{'a':1}", NULL), "location", "/1");
    scene_open(scene, DOCUMENT_MERGED);
    const char *urls[] = {API "/moved", API "/refused", API "/made"};
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        assert_string_equal(call(scene, urls[i], "{'a':2}"), "miss");
        assert_string_equal(call(scene, urls[i], "{'a':1}"), "");
    }
}

static void a_repeated_name_prefers_its_own_order(void **state)
{
    Scene *scene = *state;
    scene_record(scene, "GET", API "?sort=name&sort=age&r=1", "by name");
    scene_record(scene, "GET", API "?sort=age&sort=name&r=2", "by age");
    scene_record(scene, "GET", API "?id=1&id=2", "both");
    archive_add_volatile_param(scene->archive, API, "r");
    scene_open(scene, DOCUMENT_MERGED);
    for (int i = 0; i < 2; i++) {
        assert_string_equal(scene_get(scene, API "?sort=age&r=1&sort=name"), "by age");
        assert_string_equal(scene_get(scene, API "?r=9&sort=name&sort=age"), "by name");
    }
    assert_string_equal(scene_get(scene, API "?id=2&id=1"), "both");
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
        scene_test(a_call_matches_by_operation_and_arguments),
        scene_test(call_numbers_do_not_change_the_order),
        scene_test(a_name_ignored_at_replay_covers_queries_and_bodies),
        scene_test(a_retry_gets_past_its_failed_attempt),
        scene_test(a_callback_may_be_any_plain_name),
        scene_test(a_miss_names_the_nearest_request_and_no_value),
        scene_test(a_body_that_never_changed_answers_no_other),
        scene_test(counters_do_not_count_and_short_tokens_do),
        scene_test(a_time_that_recurs_does_not_change_the_order),
        scene_test(only_a_plain_success_answers_any_body),
        scene_test(a_repeated_name_prefers_its_own_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
