/* What a page starts with: cookies, storage, headers, clock and seed. Pages tell what they saw in user-timing marks. */
#include "browser/call.h"
#include "fixture.h"

#include <math.h>

static const double recorded_ms = 1e12; /* 2001-09-09T01:46:40Z */

static const char *mark(const Load *load, const char *prefix)
{
    for (guint i = 0; i < load->user_timing->len; i++) {
        const char *name = g_array_index(load->user_timing, LoadSpan, i).name;
        if (g_str_has_prefix(name, prefix))
            return name + strlen(prefix);
    }
    fail_msg("there is no mark %s; first error: %s", prefix, load->errors->len ? (char *)load->errors->pdata[0] : "");
    g_assert_not_reached();
}

static const Cookie *find_cookie(const SiteState *state, const char *name)
{
    for (guint i = 0; i < state->cookies->len; i++)
        if (g_str_equal(((const Cookie *)state->cookies->pdata[i])->name, name))
            return state->cookies->pdata[i];
    return NULL;
}

static const char *find_item(const SiteState *state, const char *key)
{
    for (guint i = 0; i < state->items->len; i++)
        if (g_str_equal(((const StoredItem *)state->items->pdata[i])->key, key))
            return ((const StoredItem *)state->items->pdata[i])->value;
    return "none";
}

static SiteState *sample_state(void)
{
    const Cookie cookies[] = {
        {"plain", "1", "127.0.0.1", "/", .same_site = "Strict"},
        {"given", "loses", "127.0.0.1", "/", .same_site = "Lax"},
        {"hidden", "2", "127.0.0.1", "/", .http_only = true},
        {"chip", "3", "localhost", "/", "None", "http://127.0.0.1", .secure = true},
        {"elsewhere", "never-asked", ".other.test", "/", .secure = true},
        {"admin", "other-path", "127.0.0.1", "/admin", .same_site = "Lax"},
        {"lax", "not-for-frames", "localhost", "/", .same_site = "Lax"},
        {"bad\nname", "4", "127.0.0.1", "/", .same_site = "Odd"},
    };
    const StoredItem items[] = {
        {(char *)fixture_url(""), "getItem", "');</script>"},
        {(char *)fixture_cross_site(fixture_url("")), "framed", "5"},
        {"https://other.test", "far", "6"},
        {"file:///", "local", "7"},
    };
    SiteState *state = site_state_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cookies); i++)
        site_state_add_cookie(state, &cookies[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(items); i++)
        site_state_add_item(state, &items[i]);
    return state;
}

static void starts_with_the_state(G_GNUC_UNUSED void **unused)
{
    const char *frame = fixture_cross_site(fixture_reply(
        "frame", "", "<script>parent.postMessage(document.cookie + ' ' + localStorage.framed, '*')</script>"));
    const char *html =
        fixture_text("<h1>Hi</h1><script>performance.mark('cookies ' + document.cookie.split('; ').sort());"
                     "performance.mark('item ' + localStorage.getItem('getItem')); localStorage.later = 8; "
                     "document.cookie = 'new=9';"
                     "onmessage = ({data}) => { performance.mark('frame ' + data); fetch('/reply/done') }</script>"
                     "<iframe src='%s'></iframe>",
                     frame);
    g_autoptr(SiteState) state = sample_state();
    load_free(fixture_seen());
    const char *given[] = {"given=wins", NULL};
    g_autoptr(Load) load = fixture_load(
        (LoadOptions){.url = fixture_page(html), .state = state, .cookies = given, .gate = "/done", .wire = true});
    assert_string_equal(mark(load, "cookies "), "given=wins,plain=1");
    assert_string_equal(mark(load, "item "), "');</script>");
    assert_string_equal(mark(load, "frame "), "chip=3 5");

    assert_true(find_cookie(load->state_before, "hidden")->http_only);
    assert_string_equal(find_cookie(load->state_before, "plain")->same_site, "Strict");
    assert_string_equal(find_cookie(load->state_before, "chip")->partition_key, "http://127.0.0.1");
    assert_true(!find_cookie(load->state_before, "new") && find_cookie(load->state_after, "new"));
    assert_true(!find_cookie(load->state_after, "elsewhere") && !fixture_has_text(load->secrets, "never-asked"));
    assert_true(!find_cookie(load->state_before, "admin") && !find_cookie(load->state_after, "admin"));
    assert_true(!find_cookie(load->state_before, "lax") && !find_cookie(load->state_after, "lax"));
    assert_int_equal(load->state_before->items->len, 2);
    assert_string_equal(find_item(load->state_after, "later"), "8");
    assert_string_equal(find_item(load->state_after, "framed"), "5");
    assert_string_equal(find_item(load->state_after, "far"), "none");
    assert_near(load->clock_ms, (double)g_get_real_time() / 1000, 300000);

    /* Storing the items has neither opened the page's connection for it nor asked the origin. */
    assert_true(!isnan(((const WireRequest *)load->wire->requests->pdata[0])->connection->connect_start_us));
    g_autoptr(Load) seen = fixture_seen();
    assert_int_equal(seen->user_timing->len, 3);
}

static void sends_headers_to_the_origin_alone(G_GNUC_UNUSED void **unused)
{
    const char *other = fixture_cross_site(fixture_url("/headers"));
    const char *away = fixture_reply("away", fixture_text("status=302&header=location:%s", other), "");
    const char *worker = fixture_reply("worker", "type=text/javascript",
                                       "fetch('/headers').then((r) => r.json()).then((h) => postMessage(h['x-pass']))");
    const char *html = fixture_text(
        "<h1>Hi</h1><script type=module>const ask = async (name, url, headers) => {"
        "  const got = await (await fetch(url, {headers})).json();"
        "  performance.mark(`${name} ${got['x-pass']} ${got['x-api-key']} ${got.cookie}`) };"
        "await ask('own', '/headers', {'x-api-key': 'page-key', 'X-Pass': 'loses', 'x-plain': 'harmless'});"
        "await ask('other', '%s'); await ask('away', '%s');"
        "new Worker('%s').onmessage = ({data}) => { performance.mark('worker ' + data); fetch('/reply/done') "
        "}</script>",
        other, away, worker);
    LoadOptions options = {.url = fixture_page(html),
                           .headers = (const char *[]){"x-pass: open sesame", NULL},
                           .cookies = (const char *[]){"c=1", NULL},
                           .gate = "/done"};
    g_autoptr(Load) load = fixture_load(options);
    assert_string_equal(mark(load, "own "), "open sesame page-key c=1");
    assert_string_equal(mark(load, "other "), "undefined undefined undefined");
    assert_string_equal(mark(load, "away "), "undefined undefined undefined");
    assert_string_equal(mark(load, "worker "), "open sesame");
    for (guint i = 0; i < load->requests->len; i++)
        assert_string_not_equal(((const LoadRequest *)load->requests->pdata[i])->method, "OPTIONS");
    assert_true(load->headers_intercepted);
    assert_true(fixture_has_text(load->secrets, "open sesame") && fixture_has_text(load->secrets, "page-key"));
    assert_false(fixture_has_text(load->secrets, "harmless"));

    g_autoptr(WireLog) wire = load_script(
        fixture.browser, &options,
        "async () => { if (!(await (await fetch('/headers')).json())['x-pass']) throw new Error('no header') }", NULL,
        NULL);
    assert_non_null(wire);

    const char *bad[] = {"bare", "a: b\r\nc: d", "Host: x"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        fixture_expect_failure((LoadOptions){.url = options.url, .headers = (const char *[]){bad[i], NULL}},
                               ERROR_FAILED, "--header");
}

static void a_call_takes_no_header_to_another_origin(G_GNUC_UNUSED void **unused)
{
    const char *targets[] = {fixture_url("/headers"), fixture_cross_site(fixture_url("/headers"))};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        LoadOptions options = {.url =
                                   fixture_reply("away", fixture_text("status=302&header=location:%s", targets[i]), ""),
                               .headers = (const char *[]){"X-Pass: open sesame", NULL},
                               .bodies = true};
        g_autoptr(Load) load = load_call(fixture.browser, &options, &(Call){fixture_url(""), false}, NULL);
        assert_non_null(load);
        g_autoptr(GString) echoed = g_string_new(NULL);
        for (guint k = 0; k < load->requests->len; k++) {
            GBytes *body = ((const LoadRequest *)load->requests->pdata[k])->body;
            if (body)
                g_string_append_len(echoed, g_bytes_get_data(body, NULL), (gssize)g_bytes_get_size(body));
        }
        assert_contains(echoed->str, "user-agent");
        assert_int_equal(strstr(echoed->str, "open sesame") != NULL, i == 0);
    }
}

/* Sets `seen` in a page, frame or worker. */
#define LOOK                                                                                                          \
    "class Sub extends Date {}"                                                                                       \
    "const format = new Intl.DateTimeFormat('en', {year: 'numeric'});"                                                \
    "const years = [new Date(), new Sub(), new Date(Date()), new Date(Date.now()), new Date(performance.timeOrigin)]" \
    "  .map((date) => date instanceof Date && date.getFullYear()).concat(format.format(),"                            \
    "  format.formatToParts()[0].value, Temporal.Now.plainDateISO().year);"                                           \
    "const agree = Math.abs(performance.timeOrigin + performance.now() - Date.now()) < 2000;"                         \
    "const seen = [[...new Set(years.map(String))], agree, new Sub() instanceof Sub, new Date(0).getHours(),"         \
    "  navigator.languages, '|', Math.random(), crypto.randomUUID(), crypto.getRandomValues(new Uint32Array(1))]"     \
    "  .join(' ');"

static const char *page_that_looks(void)
{
    const char *frame = fixture_reply("f", "", "<script>" LOOK "parent.postMessage(name + ' ' + seen, '*')</script>");
    const char *worker = fixture_reply("w", "type=text/javascript",
                                       LOOK "onconnect = ({ports}) => ports[0].postMessage('shared ' + seen);"
                                            "self.postMessage?.('worker ' + seen)");
    const char *html = fixture_text(
        "<link rel=icon href=data:,><h1>Hi</h1><script nonce=n>" LOOK "performance.mark('page ' + seen);"
        "document.cookie = 'kept=1; expires=' + new Date(Date.now() + 1e6).toUTCString();"
        "document.cookie = 'gone=1; expires=' + new Date(Date.now() - 1e6).toUTCString();"
        "performance.mark('cookies ' + document.cookie); let left = 4; const url = '%s', worker = new Worker(url);"
        "onmessage = worker.onmessage = ({data}) => { performance.mark(data); if (!--left) fetch('/reply/done') };"
        "worker.addEventListener('message', () => { new SharedWorker(url).port.onmessage = onmessage });"
        "for (const [name, hostname] of [['near', '127.0.0.1'], ['far', 'localhost']])"
        "  document.body.append(Object.assign(document.createElement('iframe'),"
        "    {name, src: Object.assign(new URL('%s'), {hostname})}))</script>",
        worker, frame);
    return fixture_reply("page", "header=content-security-policy:script-src%20%27nonce-n%27;worker-src%20*", html);
}

static void shifts_the_clock_and_seeds_chance(G_GNUC_UNUSED void **unused)
{
    LoadOptions options = {.url = page_that_looks(),
                           .gate = "/done",
                           .clock_ms = recorded_ms,
                           .random_seed = 1,
                           .time_zone = "Asia/Tokyo",
                           .languages = "de-DE,en"};
    g_autoptr(Load) load = fixture_load(options);
    g_autoptr(Load) again = fixture_load(options);
    options.random_seed = 2;
    options.time_zone = "No/Where";
    g_autoptr(Load) other = fixture_load(options);
    const char *places[] = {"page ", "near ", "far ", "worker ", "shared "};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        assert_contains(mark(load, places[i]), "2001 true true 9 de-DE,en |");
        assert_string_equal(mark(load, places[i]), mark(again, places[i]));
        assert_string_not_equal(strchr(mark(load, places[i]), '|'), strchr(mark(other, places[i]), '|'));
        for (size_t earlier = 0; earlier < i; earlier++)
            assert_string_not_equal(mark(load, places[i]), mark(load, places[earlier]));
    }
    assert_string_equal(mark(load, "cookies "), "kept=1");
    assert_near(load->clock_ms, recorded_ms, 30000);
    assert_string_equal(load->time_zone, "Asia/Tokyo");
    assert_string_equal(load->languages, "de-DE,en");
    assert_true(load->lcp_ms > 0 && load->lcp_ms < LOAD_TIMEOUT_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(starts_with_the_state),
        cmocka_unit_test(sends_headers_to_the_origin_alone),
        cmocka_unit_test(a_call_takes_no_header_to_another_origin),
        cmocka_unit_test(shifts_the_clock_and_seeds_chance),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
