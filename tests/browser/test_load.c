/* What a load measures, and when it ends. Times are checked only against what must precede them. */
#include "fixture.h"

#include <math.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#define LATE_HEADING "document.body.insertAdjacentHTML('beforeend', '<h1 id=late>A heading that comes late</h1>')"

static const LoadSpan *find_span(const GArray *spans, const char *name)
{
    for (guint i = 0; i < spans->len; i++)
        if (g_str_equal(g_array_index(spans, LoadSpan, i).name, name))
            return &g_array_index(spans, LoadSpan, i);
    fail_msg("there is no span %s", name);
    g_assert_not_reached();
}

static void observes_a_page(G_GNUC_UNUSED void **state)
{
    const char *html = "<h1 class='title big'>Private words</h1><script>localStorage.a = 1; document.cookie = 'c=1';"
                       "performance.mark('size ' + innerWidth + 'x' + innerHeight); performance.mark('\\ud800');"
                       "performance.measure('span', {start: 1, duration: 7}); console.error('bad', 'news');"
                       "new PerformanceObserver((list) => {"
                       "  performance.mark('lcp', {startTime: list.getEntries()[0].startTime});"
                       "  setTimeout(() => { document.body.style.paddingTop = '400px';"
                       "    for (const end = Date.now() + 90; Date.now() < end;); throw new Error('boom'); });"
                       "}).observe({type: 'largest-contentful-paint'});</script>";
    const char *url = fixture_page(html);
    g_autoptr(Load) load = fixture_load((LoadOptions){.url = url});
    assert_string_equal(load->final_url, url);
    assert_string_equal(load->lcp_element, "h1.title.big");
    assert_null(load->lcp_url);
    assert_near(load->lcp_ms, find_span(load->user_timing, "lcp")->start_ms, 0.2);
    assert_true(load->ttfb_ms > 0 && load->ttfb_ms < load->fcp_ms && load->fcp_ms <= load->lcp_ms);
    assert_true(load->load_ms > load->ttfb_ms && load->cls > 0 && load->lcp_size > 0);
    assert_near(find_span(load->user_timing, "span")->duration_ms, 7, 0.01);
    find_span(load->user_timing, "size 1280x900");
    find_span(load->user_timing, "\uFFFD");
    assert_true(g_array_index(load->long_tasks, LoadSpan, load->long_tasks->len - 1).duration_ms >= 50);
    assert_true(fixture_has_text(load->errors, "bad news") && fixture_has_text(load->errors, "Error: boom"));
    assert_true(fixture_has_text(load->cookie_names, "c"));
    assert_true(fixture_has_text(load->secrets, "1"));
    assert_int_equal(load->local_storage_keys, 1);
    assert_false(load->opened_web_socket || load->has_service_worker);
    assert_true(browser_knows_rating(load->rating));
    assert_true(load->spare_cores > 0 && load->spare_cores <= g_get_num_processors());

    const LoadRequest *page = fixture_request(load, "page");
    assert_true(page->is_page && page->on_network && !page->body);
    assert_true(page->start_ms >= 0 && page->start_ms <= page->sent_ms && page->sent_ms < load->ttfb_ms);
    assert_true(page->sent_ms < page->first_byte_ms && page->first_byte_ms <= page->end_ms);
    assert_true(page->transfer_bytes > page->header_bytes && page->header_bytes > 0);
}

static void waits_for_a_slow_call(G_GNUC_UNUSED void **state)
{
    const char *html =
        fixture_text("<p>Wait<script>fetch('%s').then((r) => r.text()).then(() => " LATE_HEADING ")</script>",
                     fixture_reply("api", "ms=1800", "data"));
    g_autoptr(Load) load = fixture_load((LoadOptions){.url = fixture_page(html)});
    assert_string_equal(load->lcp_element, "h1#late");
    assert_true(load->lcp_ms > 1800);
}

static void waits_for_a_busy_main_thread(G_GNUC_UNUSED void **state)
{
    const char *one_task =
        "<p>Wait<script>setTimeout(() => { for (const end = Date.now() + 2000; Date.now() < end;);" LATE_HEADING
        "}, 300)</script>";
    const char *many_tasks = "<p>Wait<script>const channel = new MessageChannel(), last = Date.now() + 2000;"
                             "channel.port1.onmessage = () => { for (const end = Date.now() + 5; Date.now() < end;);"
                             "  if (Date.now() < last) channel.port2.postMessage(0); else " LATE_HEADING "};"
                             "channel.port2.postMessage(0)</script>";
    g_autoptr(Load) blocked = fixture_load((LoadOptions){.url = fixture_page(one_task)});
    assert_string_equal(blocked->lcp_element, "h1#late");
    g_autoptr(Load) sliced = fixture_load((LoadOptions){.url = fixture_page(many_tasks)});
    assert_string_equal(sliced->lcp_element, "h1#late");
}

static void ends_on_a_page_that_never_rests(G_GNUC_UNUSED void **state)
{
    const char *html =
        "<h1>Live</h1><script>alert('a'); confirm('b'); new EventSource('/events');"
        "navigator.sendBeacon('/hang/beacon'); setInterval(() => fetch('/reply?t=' + Date.now()), 200);"
        "(function turn(t) { document.body.style.opacity = 1 - (t % 9) / 99; requestAnimationFrame(turn); })(0)"
        "</script>";
    g_autoptr(Load) load = fixture_load((LoadOptions){.url = fixture_page(html), .bodies = true});
    assert_string_equal(load->lcp_element, "h1");
    assert_true(isnan(fixture_request(load, "beacon")->end_ms));
    assert_true(fixture_request(load, "events")->still_open);
    assert_int_equal(g_bytes_get_size(fixture_request(load, "events")->body), strlen("data: hello\n\n"));
}

static void waits_for_the_gate(G_GNUC_UNUSED void **state)
{
    const char *html =
        "<p>Wait<script>setTimeout(() => fetch('/reply/' + 'items').then(() => " LATE_HEADING "), 2000)</script>";
    g_autoptr(Load) load = fixture_load((LoadOptions){.url = fixture_page(html), .gate = "/items"});
    assert_string_equal(load->lcp_element, "h1#late");
}

static void waits_for_an_lcp_outside_the_ignored(G_GNUC_UNUSED void **state)
{
    const char *html = "<div id=splash><p>Wait</div><script>setTimeout(() => " LATE_HEADING ", 2000)</script>";
    g_autoptr(Load) load = fixture_load((LoadOptions){.url = fixture_page(html), .ignore_lcp = "[id=\"splash\"]"});
    assert_string_equal(load->lcp_element, "h1#late");
    assert_false(load->last_paint_ignored);
}

static void counts_a_client_redirect_from_the_first_navigation(G_GNUC_UNUSED void **state)
{
    const char *target = fixture_cross_site(fixture_reply("target", "", "<h2>Here</h2>"));
    const char *html = fixture_text("<meta http-equiv=refresh content='2;url=%s'><h1>Moving on</h1>", target);
    g_autoptr(Load) load = fixture_load((LoadOptions){.url = fixture_page(html)});
    assert_string_equal(load->final_url, target);
    assert_string_equal(load->lcp_element, "h2");
    const LoadRequest *first = fixture_request(load, "page"), *last = fixture_request(load, "target");
    assert_true(last->is_page && !first->is_page);
    assert_true(first->start_ms >= -1 && last->start_ms >= 2000 && load->lcp_ms > last->first_byte_ms);
}

static void count_navigation(void *counts, bool measured)
{
    ((int *)counts)[measured]++;
}

static void warm_storage_keeps_storage_and_nothing_else(G_GNUC_UNUSED void **state)
{
    const char *html = fixture_text("<h1>Hi</h1><script src='%s'></script>",
                                    fixture_reply("app.js", "type=text/javascript&header=cache-control:max-age=999",
                                                  "localStorage['k' + localStorage.length] = 1"));
    int counts[2] = {0};
    LoadOptions options = {.url = fixture_page(html), .before_navigation = count_navigation, .data = counts};
    g_autoptr(Load) cold = fixture_load(options);
    assert_int_equal(cold->local_storage_keys, 1);
    load_free(fixture_seen());
    options.warm_storage = true;
    g_autoptr(Load) warm = fixture_load(options);
    assert_int_equal(warm->local_storage_keys, 2);
    assert_true(fixture_request(warm, "app.js")->on_network);
    assert_true(counts[false] == 1 && counts[true] == 2);

    g_autoptr(Load) seen = fixture_seen();
    assert_int_equal(seen->user_timing->len, 4);
    const LoadSpan *lines = (LoadSpan *)seen->user_timing->data;
    for (int earlier = 0; earlier < 2; earlier++)
        assert_int_not_equal(g_ascii_strtoll(lines[earlier].name, NULL, 10), g_ascii_strtoll(lines[2].name, NULL, 10));
}

static void refuses_what_cannot_be_measured(G_GNUC_UNUSED void **state)
{
    fixture_expect_failure((LoadOptions){.url = fixture_page("")}, ERROR_INVALID_LOAD, "no LCP");
    fixture_expect_failure((LoadOptions){.url = fixture_page("<h1>Hi</h1><img src=/hang>"), .timeout_ms = 5000},
                           ERROR_INVALID_LOAD, "/hang is still loading");
}

static void retries_with_a_new_chrome(G_GNUC_UNUSED void **state)
{
    LoadOptions options = {.url = fixture_url("/hang-once"), .timeout_ms = 6000};
    g_autoptr(Load) load = load_page_valid(fixture.browser, &options, NULL);
    assert_non_null(load);
}

static void explains_a_failed_navigation(G_GNUC_UNUSED void **state)
{
    /* A port that is ours and on which nothing listens. */
    int closed = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    assert_int_equal(bind(closed, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(getsockname(closed, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    const char *refused = fixture_text("http://127.0.0.1:%d/", ntohs(address.sin_port));
    const char *rows[][2] = {
        {refused, "the server is running"},
        {fixture_page(fixture_text("<script>location = '%s'</script>", refused)), "the server is running"},
        {"http://site.invalid/", "spelling"},
        {fixture_text("https://127.0.0.1:%d/", fixture.secure_port), "trust the certificate"},
        {fixture_reply("file", "header=content-disposition:attachment", "data"), "download"},
        {"site.invalid", "not an http or https URL"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        fixture_expect_failure((LoadOptions){.url = rows[i][0], .wire = i == 0}, ERROR_FAILED, rows[i][1]);
    close(closed);
}

static void refuses_bad_options(G_GNUC_UNUSED void **state)
{
    const char *url = fixture_page("<h1>Hi</h1>");
    fixture_expect_failure((LoadOptions){.url = url, .ignore_lcp = "##"}, ERROR_FAILED, "not a CSS selector");
    const char *cookies[] = {"bare", "=value", "a=1; b=2", "a=line\nbreak"};
    for (size_t i = 0; i < G_N_ELEMENTS(cookies); i++)
        fixture_expect_failure((LoadOptions){.url = url, .cookies = (const char *[]){cookies[i], NULL}}, ERROR_FAILED,
                               "cookie");
}

static void tells_that_the_last_paint_was_ignored(G_GNUC_UNUSED void **state)
{
    const char *html = "<p>Small</p><script>new PerformanceObserver((list, observer) => { observer.disconnect();"
                       "  document.body.insertAdjacentHTML('beforeend', '<h1 id=splash>A large splash screen</h1>');"
                       "  fetch('/reply?ms=500');"
                       "}).observe({type: 'largest-contentful-paint'})</script>";
    g_autoptr(Load) load = fixture_load((LoadOptions){.url = fixture_page(html), .ignore_lcp = "#splash"});
    assert_string_equal(load->lcp_element, "p");
    assert_true(load->last_paint_ignored);
}

static void sees_a_web_socket_and_a_service_worker(G_GNUC_UNUSED void **state)
{
    const char *html = fixture_text("<h1>Hi</h1><script>new WebSocket('ws://' + location.host + '/socket');"
                                    "navigator.serviceWorker.register('%s').then(() => fetch('/reply/done'))</script>",
                                    fixture_reply("sw.js", "type=text/javascript", "0"));
    g_autoptr(Load) load = fixture_load((LoadOptions){.url = fixture_page(html), .gate = "/done"});
    assert_true(load->opened_web_socket);
    assert_true(load->has_service_worker);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(observes_a_page),
        cmocka_unit_test(waits_for_a_slow_call),
        cmocka_unit_test(waits_for_a_busy_main_thread),
        cmocka_unit_test(ends_on_a_page_that_never_rests),
        cmocka_unit_test(waits_for_the_gate),
        cmocka_unit_test(waits_for_an_lcp_outside_the_ignored),
        cmocka_unit_test(counts_a_client_redirect_from_the_first_navigation),
        cmocka_unit_test(warm_storage_keeps_storage_and_nothing_else),
        cmocka_unit_test(refuses_what_cannot_be_measured),
        cmocka_unit_test(retries_with_a_new_chrome),
        cmocka_unit_test(explains_a_failed_navigation),
        cmocka_unit_test(refuses_bad_options),
        cmocka_unit_test(tells_that_the_last_paint_was_ignored),
        cmocka_unit_test(sees_a_web_socket_and_a_service_worker),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
