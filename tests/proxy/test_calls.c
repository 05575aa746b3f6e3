/* Answers to a page's calls that are more than the recorded bytes. */
#include "archives/echo.h"
#include "archives/request_body.h"
#include "check.h"
#include "proxy/stubs.h"
#include "scene.h"

#include <unistd.h>

#define API "https://api.test/"
#define ORIGIN "https://app.test"

static void record_preflight(Scene *scene, const char *url, double server_ms, const char *headers, const char *vary)
{
    Entry *entry = scene_record(scene, "OPTIONS", url, NULL);
    entry->status = 204;
    entry->server_ms = server_ms;
    entry_add_header(entry, "access-control-allow-origin", ORIGIN);
    entry_add_header(entry, "access-control-allow-headers", headers);
    entry_add_header(entry, "vary", vary);
    scene_record(scene, "GET", url, "{}")->server_ms = 200;
}

static Source preflight(Scene *scene, const char *url, const char *method, const char *headers)
{
    scene_ask(
        scene, url,
        (SiteRequest){.method = "OPTIONS", .origin = ORIGIN, .preflight_method = method, .preflight_headers = headers});
    assert_int_equal(scene->response.status, 204);
    assert_string_equal(scene_header(scene, "access-control-allow-origin"), ORIGIN);
    return scene->response.source;
}

static void a_preflight_allows_what_the_server_would(void **state)
{
    Scene *scene = *state;
    record_preflight(scene, API "varies", 10, "X-Old", "Origin, Access-Control-Request-Headers");
    record_preflight(scene, API "echoes", 20, "x-a,x-old", "Origin");
    record_preflight(scene, API "fixed", 90, "X-Old, Content-Type", "Origin");
    scene_open(scene, DOCUMENT_MERGED);
    assert_int_equal(preflight(scene, API "varies", "GET", "x-new,x-old"), SOURCE_RECORDED);
    assert_string_equal(scene_header(scene, "access-control-allow-headers"), "X-Old,x-new");
    assert_int_equal(scene->response.server_us, 10000);
    assert_int_equal(preflight(scene, API "echoes", "GET", "x-old"), SOURCE_RECORDED);
    assert_int_equal(preflight(scene, API "echoes", "GET", "x-new"), SOURCE_SYNTHESISED);
    assert_string_equal(scene_header(scene, "access-control-allow-headers"), "x-a,x-old,x-new");
    assert_int_equal(preflight(scene, API "fixed", "GET", "x-new"), SOURCE_RECORDED);
    assert_string_equal(scene_header(scene, "access-control-allow-headers"), "X-Old, Content-Type");

    assert_int_equal(preflight(scene, API "fixed", "DELETE", NULL), SOURCE_SYNTHESISED);
    assert_int_equal(preflight(scene, API "unknown", "PUT", "x-new"), SOURCE_SYNTHESISED);
    assert_string_equal(scene_header(scene, "access-control-allow-methods"), "PUT");
    assert_string_equal(scene_header(scene, "access-control-allow-headers"), "x-new");
    assert_int_equal(scene->response.server_us, 20000);
    scene_ask(scene, API "unknown", (SiteRequest){.method = "PUT", .origin = ORIGIN});
    assert_int_equal(scene->response.source, SOURCE_MISS);
    assert_string_equal(scene_header(scene, "access-control-allow-origin"), ORIGIN);
}

static char *write_stub(const Scene *scene, const char *name, const char *text)
{
    char *path = g_build_filename(scene->folder, name, NULL);
    assert_true(g_file_set_contents(path, text, -1, NULL));
    return path;
}

static void stubs_answer_as_the_server_would(void **state)
{
    Scene *scene = *state;
    g_autofree char *text = scene_code(1, 3000);
    g_autofree char *large = write_stub(scene, "a.json", text), *small = write_stub(scene, "b.txt", "b");
    scene_record_page(scene, PAGE_URL, "");
    Entry *call = scene_record(scene, "GET", API "items", text);
    call->server_ms = 120;
    scene_compress(call, text, (Codec){ENCODING_GZIP, 6});
    scene_record(scene, "GET", PAGE_URL "me", "recorded")->server_ms = 0;
    scene->stubs = (Stub[]){{"post", API "new", large},
                            {"POST", API "new?b=2&a=1", small},
                            {"GET", "/me", small},
                            {"GET", "/never", small}};
    scene->stub_count = 4;
    scene_open(scene, DOCUMENT_MERGED);

    assert_int_equal(preflight(scene, API "new", "POST", "content-type"), SOURCE_SYNTHESISED);
    assert_false(site_stub_was_asked(scene->site, 0));
    SiteRequest post = {.method = "POST", .origin = ORIGIN, .accept_encoding = "br, gzip"};
    assert_string_equal(scene_ask(scene, API "new?any", post), text);
    assert_int_equal(scene->response.source, SOURCE_STUB);
    assert_int_equal(scene->response.server_us, 120000);
    assert_string_equal(scene_header(scene, "content-type"), "application/json");
    assert_string_equal(scene_header(scene, "content-encoding"), "gzip");
    assert_string_equal(scene_header(scene, "access-control-allow-origin"), ORIGIN);
    assert_string_equal(scene_header(scene, "access-control-allow-credentials"), "true");
    assert_string_equal(scene_ask(scene, API "new?a=1&b=2", post), "b");
    assert_string_equal(scene_get(scene, PAGE_URL "me"), "b");
    assert_int_equal(scene->response.server_us, 1000);
    scene_get(scene, API "new");
    assert_int_equal(scene->response.source, SOURCE_MISS);
    for (size_t i = 0; i < scene->stub_count; i++)
        assert_int_equal(site_stub_was_asked(scene->site, i), i < 3);
}

static void a_bad_stub_is_explained(void **state)
{
    Scene *scene = *state;
    g_autofree char *good = write_stub(scene, "good.json", "{}"), *huge = write_stub(scene, "huge.json", "");
    assert_int_equal(truncate(huge, STUB_MAX_BYTES + 1), 0);
    scene_write(scene, "index.html", "");
    const char *rows[][3] = {{"/b", "missing.json", "cannot read the stub file missing.json"},
                             {"/b", huge, "is over 64 MB"},
                             {"/b", scene->folder, "not a regular file"},
                             {"api/b", good, "URL or a path"},
                             {"/a", good, "an earlier one"}};
    Stub stubs[2] = {{"GET", "/a", good}};
    scene->stubs = stubs;
    scene->stub_count = 2;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        stubs[1] = (Stub){"GET", rows[i][0], rows[i][1]};
        assert_false(scene_try_open(scene, DOCUMENT_MERGED, &error));
        assert_contains(error->message, rows[i][2]);
    }
    scene->stub_count = 1;
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(scene_get(scene, "http://any.test/a"), "{}");
    assert_int_equal(scene->response.server_us, 50000);
}

static void jsonp_calls_the_callback_that_was_asked(void **state)
{
    Scene *scene = *state;
    const char *reply = "/**/ typeof cb1 === 'function' && cb1({\"cb1\":\"cb1(\"});";
    Entry *entry = scene_record(scene, "GET", API "p.js?callback=cb1", reply);
    g_free(entry->type);
    entry->type = g_strdup("Script");
    scene_compress(entry, reply, (Codec){ENCODING_BROTLI, 5});
    archive_add_volatile_param(scene->archive, API "p.js", "callback");
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(scene_get(scene, API "p.js?callback=app.cb22"),
                        "/**/ typeof app.cb22 === 'function' && app.cb22({\"cb1\":\"cb1(\"});");
    assert_string_equal(scene_header(scene, "content-encoding"), "br");
    assert_false(scene->response.compressed_now);
}

static GBytes *bytes_of(const char *text)
{
    return g_bytes_new_static(text, strlen(text));
}

static Entry *record_post(Scene *scene, const char *url, GBytes *body, const char *answer)
{
    Entry *entry = scene_record(scene, "POST", url, answer);
    entry->has_request_body = true;
    request_body_describe(scene->archive, "application/json", body, entry);
    return entry;
}

static void an_answer_repeats_the_id_that_was_asked(void **state)
{
    Scene *scene = *state;
    const char *text = "{\"jsonrpc\":\"2.0\",\"id\":7,\"result\":1}";
    g_autoptr(GBytes) recorded = bytes_of("{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"m\"}"), answer = bytes_of(text);
    g_autoptr(GBytes) asked = bytes_of("{\"jsonrpc\":\"2.0\",\"id\":123,\"method\":\"m\"}");
    Entry *entry = record_post(scene, API "rpc/m", recorded, text);
    scene_compress(entry, text, (Codec){ENCODING_ZSTD, 3});
    echoes_find(scene->archive, &(Question){"application/json", recorded, 0}, 1, answer, entry->echoes);
    scene_open(scene, DOCUMENT_MERGED);
    SiteRequest post = {.method = "POST", .content_type = "application/json", .body = asked, .accept_encoding = "zstd"};
    assert_string_equal(scene_ask(scene, API "rpc/m", post), "{\"jsonrpc\":\"2.0\",\"id\":123,\"result\":1}");
    assert_false(scene->response.compressed_now);
}

static void a_real_value_matches_its_placeholder(void **state)
{
    Scene *scene = *state;
    g_autoptr(GBytes) recorded = bytes_of("{\"user\":\"xxxx/xxxx\"}"), asked = bytes_of("{\"user\":\"real/1234\"}");
    g_autoptr(GBytes) other = bytes_of("{\"user\":\"other\"}");
    scene_record(scene, "GET", API "u/xxxx%2Fxxxx?lang=en", "by URL");
    record_post(scene, API "me", other, "another user");
    record_post(scene, API "me", recorded, "by body");
    scene->aliases = (Alias[]){{"real/1234", "xxxx/xxxx"}, {"en", "xx"}};
    scene->alias_count = 2;
    scene_open(scene, DOCUMENT_MERGED);
    assert_string_equal(scene_get(scene, API "u/real%2F1234?lang=en"), "by URL");
    assert_string_equal(
        scene_ask(scene, API "me", (SiteRequest){.method = "POST", .content_type = "application/json", .body = asked}),
        "by body");
    scene_get(scene, API "unknown/real/1234");
    assert_string_equal(scene->response.masked->path, "/unknown/xxxx/xxxx");
}

static void an_open_stream_can_be_decoded_to_its_last_byte(void **state)
{
    Scene *scene = *state;
    const char *text = "data: 1\n\ndata: 2\n\n";
    for (Encoding encoding = 0; encoding < ENCODING_COUNT; encoding++) {
        g_autofree char *url = g_strconcat(API, encoding_traits[encoding].name, NULL);
        Entry *entry = scene_record(scene, "GET", url, text);
        entry->stays_open = true;
        g_array_append_vals(entry->pauses, &(Pause){9, 100}, 1);
        if (encoding != ENCODING_NONE)
            scene_compress(entry, text, (Codec){encoding, 3});
    }
    scene_open(scene, DOCUMENT_MERGED);
    for (Encoding encoding = 0; encoding < ENCODING_COUNT; encoding++) {
        g_autofree char *url = g_strconcat(API, encoding_traits[encoding].name, NULL);
        assert_string_equal(scene_get(scene, url), text);
        assert_true(scene->response.stays_open);
        assert_null(scene_header(scene, "content-length"));
        assert_int_equal(scene->response.pause_count, 1);
        g_autofree char *first = scene_decode(scene_header(scene, "content-encoding"), scene->response.body,
                                              scene->response.pauses[0].offset_bytes);
        assert_string_equal(first, "data: 1\n\n");
    }
}

static void pauses_stay_with_their_events_when_ids_change(void **state)
{
    Scene *scene = *state;
    const char *text = "cb1({\"id\":77});{\"id\":77};last";
    g_autoptr(GBytes) recorded = bytes_of("{\"jsonrpc\":\"2.0\",\"id\":77,\"method\":\"m\"}"), answer = bytes_of(text);
    g_autoptr(GBytes) asked = bytes_of("{\"jsonrpc\":\"2.0\",\"id\":1234,\"method\":\"m\"}");
    Entry *entry = record_post(scene, API "rpc?callback=cb1", recorded, text);
    echoes_find(scene->archive, &(Question){"application/json", recorded, 0}, 1, answer, entry->echoes);
    g_array_append_vals(entry->pauses, (Pause[]){{0, 5}, {15, 10}, {22, 20}, {25, 30}}, 4);
    scene_open(scene, DOCUMENT_MERGED);
    scene_ask(scene, API "rpc?callback=f", (SiteRequest){.method = "POST", .body = asked});
    const char *held[] = {"f({\"id\":1234});{\"id\":1234};last", "{\"id\":1234};last", "};last", "last"};
    assert_int_equal(scene->response.pause_count, G_N_ELEMENTS(held));
    for (size_t i = 0; i < G_N_ELEMENTS(held); i++)
        assert_string_equal(scene->text + scene->response.pauses[i].offset_bytes, held[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(a_preflight_allows_what_the_server_would),
        scene_test(stubs_answer_as_the_server_would),
        scene_test(a_bad_stub_is_explained),
        scene_test(jsonp_calls_the_callback_that_was_asked),
        scene_test(an_answer_repeats_the_id_that_was_asked),
        scene_test(a_real_value_matches_its_placeholder),
        scene_test(an_open_stream_can_be_decoded_to_its_last_byte),
        scene_test(pauses_stay_with_their_events_when_ids_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
