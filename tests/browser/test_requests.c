/* The requests of a load: their hops, bodies and secrets, and the network stack's log of them. */
#include "fixture.h"

#define assert_bytes(bytes, literal) check_bytes(bytes, literal, sizeof(literal) - 1)

static void check_bytes(GBytes *bytes, const char *expected, size_t size)
{
    assert_non_null(bytes);
    assert_int_equal(g_bytes_get_size(bytes), size);
    assert_memory_equal(g_bytes_get_data(bytes, NULL), expected, size);
}

static Load *load_with_bodies(const char *script)
{
    const char *html = fixture_text("<h1>Hi</h1><script type=module>%s</script>", script);
    return fixture_load((LoadOptions){.url = fixture_page(html), .bodies = true});
}

static guint count_headers(const LoadRequest *request, const char *name)
{
    guint count = 0;
    for (guint i = 0; i < request->headers->len; i++)
        count += g_str_equal(g_array_index(request->headers, LoadHeader, i).name, name);
    return count;
}

static void keeps_each_hop_and_preflight(G_GNUC_UNUSED void **state)
{
    g_autoptr(Load) load = load_with_bodies(fixture_text(
        "await (await fetch('/reply/old?status=307&header=location:/reply/new?header=X-Two:a%%26header=X-Two:b',"
        "  {method: 'POST', body: new Blob(['sent'])})).text();"
        "await (await fetch('%s', {headers: {'x-custom': '1'}})).text();"
        "await fetch('/reply/empty?status=204'); await fetch('/reply/head?text=abc', {method: 'HEAD'});",
        fixture_cross_site(fixture_reply("api", "", "data"))));
    const LoadRequest *old = fixture_request(load, "old"), *new = fixture_request(load, "new");
    assert_true(old->status == 307 && new->status == 200 && old->end_ms <= new->sent_ms);
    assert_true(!old->body && !old->body_failure);
    assert_bytes(old->request_body, "sent");
    assert_bytes(new->request_body, "sent");
    assert_int_equal(count_headers(old, "location"), 1);
    assert_int_equal(count_headers(new, "x-two"), 2);
    assert_string_equal(old->initiator_type, "script");
    assert_string_equal(old->initiator_url, load->final_url);
    assert_string_equal(new->protocol, "http/1.1");
    assert_null(fixture_request(load, "empty")->failure);
    assert_null(fixture_request(load, "head")->failure);

    int preflights = 0;
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        preflights += g_str_equal(request->type, "Preflight") && request->status == 204 && !request->body_failure &&
                      request->end_ms > 0;
    }
    assert_int_equal(preflights, 1);
}

static void keeps_bodies_byte_for_byte(G_GNUC_UNUSED void **state)
{
    g_autoptr(Load) load = load_with_bodies(
        "const get = async (url, init) => (await fetch(url, init)).blob(), form = new FormData();"
        "form.append('file', new Blob([new Uint8Array([255, 0, 254])]));"
        "await get('/reply/sjis?type=text/plain;charset=shift_jis&hex=82a082a2');"
        "await get('/reply/bom?type=text/css&hex=efbbbf610062efbfbff09f9880');"
        "await get('/reply/invalid?type=text/javascript&hex=61ff62');"
        "await get('/reply/binary', {method: 'PUT', body: new Uint8Array([0, 200]), headers: {'content-type': 'a/b'}});"
        "await get('/reply/form', {method: 'POST', body: form}); await get('/large?bytes=30000000');"
        "await (await fetch('/large/vast?bytes=135000000')).body.pipeTo(new WritableStream());"
        "fetch('/reply/unread?header=cache-control:no-store&text=kept');");
    assert_bytes(fixture_request(load, "sjis")->body, "\x82\xa0\x82\xa2");
    assert_bytes(fixture_request(load, "bom")->body, "\xef\xbb\xbf\x61\0\x62\xef\xbf\xbf\xf0\x9f\x98\x80");
    assert_bytes(fixture_request(load, "invalid")->body, "\x61\xff\x62");
    assert_bytes(fixture_request(load, "unread")->body, "kept");
    assert_bytes(fixture_request(load, "binary")->request_body, "\0\xc8");
    assert_string_equal(fixture_request(load, "binary")->request_content_type, "a/b");
    gsize size = 0;
    const guchar *form = g_bytes_get_data(fixture_request(load, "form")->request_body, &size);
    assert_non_null(memmem(form, size, "\xff\0\xfe", 3));
    assert_contains(fixture_request(load, "form")->request_content_type, "boundary=");

    assert_null(fixture_request(load, "vast")->body);
    assert_contains(fixture_request(load, "vast")->body_failure, "limit of 128 MB");
    const guchar *large = g_bytes_get_data(fixture_request(load, "large")->body, &size);
    assert_int_equal(size, 30000000);
    size_t same = 0;
    while (same < size && large[same] == same % 251)
        same++;
    assert_int_equal(same, size);
}

static void follows_frames_and_workers(G_GNUC_UNUSED void **state)
{
    const char *frame = "<script>fetch('/reply/from-frame?text=f').then((r) => r.text())</script>";
    const char *worker = "fetch('/reply/from-worker?text=w').then((r) => r.text())";
    g_autoptr(Load) load = load_with_bodies(fixture_text(
        "document.body.append(Object.assign(document.createElement('iframe'), {src: '%s'})); new Worker('%s');",
        fixture_cross_site(fixture_reply("inner", "", frame)),
        fixture_reply("work.js", "type=text/javascript", worker)));
    check_bytes(fixture_request(load, "inner")->body, frame, strlen(frame));
    check_bytes(fixture_request(load, "work.js")->body, worker, strlen(worker));
    assert_false(fixture_request(load, "inner")->is_page);
    assert_bytes(fixture_request(load, "from-frame")->body, "f");
    assert_bytes(fixture_request(load, "from-worker")->body, "w");
}

static void bypasses_service_workers(G_GNUC_UNUSED void **state)
{
    const char *worker = "onactivate = () => clients.claim(); onfetch = (e) => e.respondWith(new Response('worker'))";
    const char *html = fixture_text("<h1>Hi</h1><script type=module>navigator.serviceWorker.register('%s');"
                                    "await navigator.serviceWorker.ready;"
                                    "await (await fetch('/reply/data?text=network')).text()</script>",
                                    fixture_reply("sw.js", "type=text/javascript", worker));
    g_autoptr(Load) load =
        fixture_load((LoadOptions){.url = fixture_page(html), .gate = "/data", .warm_storage = true, .bodies = true});
    assert_bytes(fixture_request(load, "data")->body, "network");
}

static void gathers_secrets(G_GNUC_UNUSED void **state)
{
    const char *html =
        "<h1>Hi</h1><script>performance.mark(document.cookie); document.cookie = 'late=from-script';"
        "fetch('/reply?header=set-cookie:gone=expired;Max-Age=0', {headers: {authorization: 'Bearer token'}})"
        "</script>";
    g_autoptr(Load) load = fixture_load(
        (LoadOptions){.url = fixture_page(html), .cookies = (const char *[]){" given = a=b ", NULL}, .bodies = true});
    assert_string_equal(g_array_index(load->user_timing, LoadSpan, 0).name, "given=a=b");
    const char *secrets[] = {"a=b", "from-script", "expired", "Bearer token", "token"};
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        assert_true(fixture_has_text(load->secrets, secrets[i]));
}

static void blocks_what_it_is_told_to(G_GNUC_UNUSED void **state)
{
    const char *other = fixture_cross_site(fixture_url("/reply"));
    const char *html = fixture_text("<h1>Hi</h1><img src=%s/pixel><iframe src=%s/advert></iframe>", other, other);
    LoadOptions options = {.url = fixture_page(html), .block = (const char *[]){"//LOCALHOST", NULL}};
    fixture_expect_failure(options, ERROR_INVALID_LOAD, "a frame matches --block");
    load_free(fixture_seen());
    g_autoptr(Load) load = fixture_load(options);
    assert_true(fixture_request(load, "pixel")->blocked && !fixture_request(load, "pixel")->on_network);
    assert_true(fixture_request(load, "advert")->blocked);
    g_autoptr(Load) seen = fixture_seen();
    assert_int_equal(seen->user_timing->len, 1);
}

static void replay_flags_send_every_host_to_one_server(G_GNUC_UNUSED void **state)
{
    g_autoptr(GPtrArray) flags = browser_replay_flags(fixture.secure_port, fixture.key_hash, "3g");
    g_autoptr(Browser) browser = browser_launch(&(BrowserOptions){.flags = (const char **)flags->pdata}, NULL);
    assert_non_null(browser);
    LoadOptions options = {.url = "https://site.test/reply/page?text=Hello", .wire = true, .cpu_slowdown = 2};
    g_autoptr(Load) load = load_page(browser, &options, NULL);
    assert_non_null(load);
    assert_string_equal(load->rating, "3g");
    const LoadRequest *page = fixture_request(load, "page");
    assert_string_equal(page->protocol, "h2");

    const WireRequest *sent = load->wire->requests->pdata[0];
    assert_string_equal(sent->url, options.url);
    double sent_ms = (sent->sent_us - load->origin_us) / 1000;
    assert_true(sent_ms >= page->start_ms && sent_ms <= page->first_byte_ms);
}

static void runs_a_script_without_loading_the_page(G_GNUC_UNUSED void **state)
{
    load_free(fixture_seen());
    LoadOptions options = {.url = fixture_page("<h1>Not this</h1>")};
    g_autoptr(json_t) urls = json_pack("[ss]", "/reply/own", fixture_cross_site(fixture_url("/reply/other")));
    const char *function =
        "async (urls) => { for (const url of urls) await (await fetch(url, {cache: 'no-store'})).text() }";
    g_autoptr(GError) error = NULL;
    g_autoptr(WireLog) log = load_script(fixture.browser, &options, function, urls, &error);
    assert_non_null(log);
    assert_int_equal(log->requests->len, 2);
    g_autoptr(Load) seen = fixture_seen();
    assert_int_equal(seen->user_timing->len, 2);

    assert_null(load_script(fixture.browser, &options, "async () => { throw new Error('no luck') }", NULL, &error));
    assert_contains(error->message, "no luck");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_each_hop_and_preflight),
        cmocka_unit_test(keeps_bodies_byte_for_byte),
        cmocka_unit_test(follows_frames_and_workers),
        cmocka_unit_test(bypasses_service_workers),
        cmocka_unit_test(gathers_secrets),
        cmocka_unit_test(blocks_what_it_is_told_to),
        cmocka_unit_test(replay_flags_send_every_host_to_one_server),
        cmocka_unit_test(runs_a_script_without_loading_the_page),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
