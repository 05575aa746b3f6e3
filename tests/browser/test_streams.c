/* Responses that are more than a status and a whole body, and the protocols that bring them, in a real Chrome. */
#include "browser/requests.h"
#include "fixture.h"

#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

typedef enum { HTTP2, HTTP1, PLAIN, SERVERS } Server;

static struct {
    GPid pid;
    int input;
    int ports[SERVERS];
    GPtrArray *texts;
} origin;

static const char *keep(char *text)
{
    g_ptr_array_add(origin.texts, text);
    return text;
}

static int start(G_GNUC_UNUSED void **state)
{
    origin.texts = g_ptr_array_new_with_free_func(g_free);
    char *arguments[] = {"node", TESTS_DIR "/browser/streams_origin.mjs", NULL};
    int output = -1;
    assert_true(g_spawn_async_with_pipes(NULL, arguments, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                         NULL, &origin.pid, &origin.input, &output, NULL, NULL));
    char line[128] = "", *rest = line;
    assert_true(read(output, line, sizeof line - 1) > 0);
    close(output);
    for (Server server = 0; server < SERVERS; server++)
        origin.ports[server] = (int)g_ascii_strtoll(rest, &rest, 10);
    const char *flags[] = {"--no-proxy-server", "--host-resolver-rules=MAP *.test 127.0.0.1,MAP * ~NOTFOUND",
                           keep(g_strconcat("--ignore-certificate-errors-spki-list=", g_strstrip(rest), NULL)), NULL};
    fixture.browser = browser_launch(&(BrowserOptions){.flags = flags}, NULL);
    return fixture.browser ? 0 : -1;
}

static int stop(G_GNUC_UNUSED void **state)
{
    browser_free(fixture.browser);
    close(origin.input);
    waitpid(origin.pid, NULL, 0);
    g_ptr_array_unref(origin.texts);
    return 0;
}

static const char *url(Server server, const char *host, const char *path, const char *type, const char *text)
{
    g_autofree char *escaped = g_uri_escape_string(text, NULL, false);
    return keep(g_strdup_printf("%s://%s:%d%s?type=%s&text=%s", server == PLAIN ? "http" : "https", host,
                                origin.ports[server], path, type, escaped));
}

static const char *page(Server server, const char *path, const char *html)
{
    return url(server, "site.test", path, "text/html",
               keep(g_strconcat("<!doctype html><link rel=icon href=data:,><h1>Hi</h1>", html, NULL)));
}

static void assert_body(const LoadRequest *request, const char *text, bool still_open)
{
    if (!request->body)
        fail_msg("%s: %s", request->url, request->body_failure);
    g_autofree char *body = g_strndup(g_bytes_get_data(request->body, NULL), g_bytes_get_size(request->body));
    assert_string_equal(body ? body : "", text);
    assert_int_equal(request->still_open, still_open);
}

static const WireRequest *sent(const Load *load, const char *name)
{
    for (guint i = 0; i < load->wire->requests->len; i++) {
        const WireRequest *request = load->wire->requests->pdata[i];
        if (g_str_equal(request->url, fixture_request(load, name)->url))
            return request;
    }
    fail_msg("%s was not sent", name);
    g_assert_not_reached();
}

TEST(hints_have_their_own_time_and_their_preloads_are_kept_once)
{
    const char *html = "<link rel=stylesheet href=/count/used?type=text/css>";
    g_autoptr(Load) load =
        fixture_load((LoadOptions){.url = page(HTTP2, "/hinted", html), .bodies = true, .wire = true});
    const LoadRequest *document = fixture_request(load, "hinted");
    assert_contains(g_array_index(document->hints, LoadHeader, 0).value, "rel=preload");
    assert_true(document->first_byte_ms - document->sent_ms > 290);
    const WireRequest *wire = sent(load, "hinted");
    assert_true(wire->status == 200 && wire->hints_us < wire->headers_us && wire->headers_us - wire->sent_us > 290000);

    assert_int_equal(load->requests->len, 3);
    assert_true(fixture_request(load, "/used")->on_network && fixture_request(load, "/unused")->on_network);
    assert_body(fixture_request(load, "/used"), "/*1*/", false);
    assert_body(fixture_request(load, "/unused"), "/*1*/", false);
    assert_int_equal(sent(load, "/used")->status, 200);
}

TEST(http1_requests_are_found_on_their_connections)
{
    const char *html = keep(
        g_strdup_printf("<script src=/whole/app.js?text=function%%20ask(u,o){fetch(u,o).then(r=%%3Er.text())}></script>"
                        "<script>ask('%s'); ask('%s'); ask('/whole/post', {method: 'POST', body: 'sent'})</script>",
                        url(HTTP1, "api.test", "/hinted/a", "text/plain", "first"),
                        url(HTTP1, "api.test", "/hinted/b", "text/plain", "second")));
    g_autoptr(Load) load = fixture_load((LoadOptions){.url = page(PLAIN, "/whole/page", html), .wire = true});
    const WireRequest *plain = sent(load, "page"), *a = sent(load, "/a"), *b = sent(load, "/b");
    assert_true(isnan(plain->connection->tls_version) && !isnan(plain->connection->connect_end_us));
    assert_true(plain->data->len > 0 && plain->connection->reads->len > 0);
    assert_true(!a->connection->http2 && a->connection->secure_us < a->sent_us);
    assert_true(a->connection != b->connection || fmax(a->sent_us, b->sent_us) > fmin(a->headers_us, b->headers_us));
    assert_true(a->hints_us < a->headers_us && a->headers_us - a->sent_us > 290000);
    assert_int_equal(g_array_index(b->data, WireChunk, 0).bytes, strlen("second"));

    const LoadRequest *post = fixture_request(load, "post");
    assert_true(g_bytes_get_size(post->request_body) == 4 && sent(load, "post")->upload_bytes == 4);
    assert_string_equal(post->request_content_type, "text/plain;charset=UTF-8");
    assert_contains(post->initiator_stack[0], "/app.js");
}

/* Chrome gives more than the innermost frame only while a debugger is on. */
TEST(a_stack_names_each_script_once_and_a_part_of_a_body_is_none)
{
    g_autoptr(Load) load = load_new();
    g_autoptr(Requests) requests = requests_new(load, "main", false);
    g_autoptr(json_t) params =
        json_pack("{ss s{ss ss sb s[{ss}{}]} s{s{s[{ss}{ss}{ss}] s{s[{ss}{ss}]}}}}", "requestId", "1", "request", "url",
                  "https://site.test/", "method", "POST", "hasPostData", true, "postDataEntries", "bytes",
                  "YQ==", "initiator", "stack", "callFrames", "url", "", "url", "inner", "url", "inner", "parent",
                  "callFrames", "url", "outer", "url", "inner");
    requests_note_event(requests, &(DevtoolsEvent){"session", "Network.requestWillBeSent", params});
    const LoadRequest *request = load->requests->pdata[0];
    g_autofree char *stack = g_strjoinv(" ", request->initiator_stack);
    assert_string_equal(stack, "inner outer");
    assert_true(request->has_request_body && !request->request_body);
}

/* One page, as an open fetch holds a load for its whole patience. */
TEST(what_the_page_left_unread_is_kept)
{
    const char *worker = url(HTTP2, "site.test", "/whole/worker", "text/javascript",
                             "import '/whole/import?type=text/javascript&text=0';"
                             "new EventSource('/open/worker-events?type=text/event-stream&text=data:w%0A%0A')");
    const char *shared = url(HTTP2, "site.test", "/whole/shared", "text/javascript",
                             "fetch('/whole/from-shared?text=s').then((r) => r.text())");
    const char *inner =
        url(HTTP1, "third.test", "/whole/inner", "text/html",
            "<script>new EventSource('/open/frame-events?type=text/event-stream&text=data:f%0A%0A')</script>");
    const char *outer = url(HTTP2, "other.test", "/whole/outer", "text/html",
                            keep(g_strdup_printf("<iframe src='%s'></iframe>", inner)));
    const char *html = keep(g_strdup_printf(
        "<iframe src='%s'></iframe><audio preload=auto src=/sound?type=audio/wav></audio><script>"
        "new Worker('%s', {type: 'module'}); window.shared = new SharedWorker('%s');"
        "new EventSource('/open/events?type=text/event-stream&text=data:%%C3%%A9%%0A%%0A');"
        "fetch('/zipped/lines?type=application/x-ndjson&text=1%%0A').then((r) => r.body.pipeTo(new WritableStream));"
        "fetch('/zipped/closed?type=a/b&text=1').then((r) => r.body.getReader()).then((r) => r.read().then(() => "
        "r.cancel()));"
        "fetch('/large?type=a/b');"
        "fetch('/whole/upload', {method: 'POST', duplex: 'half', body: new Blob(['a']).stream()});"
        "fetch('/whole/bare', {method: 'POST'});"
        "onload = () => document.body.append(Object.assign(document.createElement('iframe'), {src: "
        "'/open/doc?text=x'}))"
        "</script>",
        outer, worker, shared));
    g_autoptr(Load) load = fixture_load((LoadOptions){.url = page(HTTP2, "/whole/page", html), .bodies = true});
    assert_body(fixture_request(load, "import"), "0", false);
    assert_body(fixture_request(load, "from-shared"), "s", false);
    assert_non_null(fixture_request(load, "inner")->body);
    assert_int_equal(g_bytes_get_size(fixture_request(load, "large")->body), 5000000);
    assert_true(fixture_request(load, "upload")->has_request_body && !fixture_request(load, "upload")->request_body);
    assert_false(fixture_request(load, "bare")->has_request_body);

    assert_body(fixture_request(load, "/events"), "data:\xc3\xa9\n\ndata:\xc3\xa9\n\n", true);
    assert_body(fixture_request(load, "worker-events"), "data:w\n\ndata:w\n\n", true);
    assert_body(fixture_request(load, "frame-events"), "data:f\n\ndata:f\n\n", true);
    assert_body(fixture_request(load, "lines"), "1\n", true);
    assert_body(fixture_request(load, "closed"), "1", true);
    assert_body(fixture_request(load, "doc"), "xx", true);
    const LoadRequest *sound = fixture_request(load, "sound");
    assert_true(sound->status == 206 && sound->still_open && g_bytes_get_size(sound->body) > 4);
    assert_memory_equal(g_bytes_get_data(sound->body, NULL), "RIFF", 4);
}

TEST(an_upgrade_by_hsts_is_a_hop_that_is_not_on_the_network)
{
    const char *html = keep(g_strdup_printf(
        "<script>fetch('/strict').then(() => location = 'http://site.test:%d/whole/end?text=End')</script>",
        origin.ports[HTTP2]));
    g_autoptr(Load) load = fixture_load((LoadOptions){.url = page(HTTP2, "/whole/page", html)});
    const LoadRequest *hop = fixture_request(load, "end");
    assert_true(g_str_has_prefix(hop->url, "http:") && !hop->on_network && g_str_has_prefix(load->final_url, "https:"));
    assert_string_equal(requests_header(hop, "non-authoritative-reason"), "HSTS");
    assert_string_equal(requests_header(hop, "location"), load->final_url);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hints_have_their_own_time_and_their_preloads_are_kept_once),
        cmocka_unit_test(http1_requests_are_found_on_their_connections),
        cmocka_unit_test(a_stack_names_each_script_once_and_a_part_of_a_body_is_none),
        cmocka_unit_test(what_the_page_left_unread_is_kept),
        cmocka_unit_test(an_upgrade_by_hsts_is_a_hop_that_is_not_on_the_network),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
