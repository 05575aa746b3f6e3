/* Our HTTP/1.1 in memory, with the alarms in the test's hands. */
#include "check.h"
#include "proxy/http1.h"

#include <string.h>

#define TEST(name) static void name(G_GNUC_UNUSED void **state)
#define GET(path) "GET " path " HTTP/1.1\r\nHost: a.test:81\r\n\r\n"
#define HEAD_OF_5 "HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\n"

static const Header sized = {"content-length", "5"};

typedef struct {
    Protocol *server;
    SiteResponse response; /* what every answer starts from */
    const char *body;
    GString *asked, *sent;
    int64_t alarm_us; /* negative if none is set */
    size_t padding_bytes;
} Pair;

static void answer(void *owner, const SiteRequest *request, SiteResponse *response)
{
    Pair *pair = owner;
    g_string_append_printf(pair->asked, "%s %s://%s%s", request->method, request->scheme, request->authority,
                           request->path);
    if (request->range)
        g_string_append_printf(pair->asked, " [%s]", request->range);
    if (request->body)
        g_string_append_printf(pair->asked, " %.*s", (int)g_bytes_get_size(request->body),
                               (const char *)g_bytes_get_data(request->body, NULL));
    g_string_append_c(pair->asked, ';');
    *response = pair->response;
    response->body = pair->body ? g_bytes_new_static(pair->body, strlen(pair->body)) : NULL;
}

static Conversation *converse(G_GNUC_UNUSED void *owner, G_GNUC_UNUSED const SiteRequest *request)
{
    return NULL;
}

static void set_alarm(void *owner, int64_t delay_us, G_GNUC_UNUSED int32_t id)
{
    Pair *pair = owner;
    assert_true(pair->alarm_us < 0);
    pair->alarm_us = delay_us;
}

static Pair *pair_new(bool timed, bool closes)
{
    Pair *pair = g_new(Pair, 1);
    *pair = (Pair){.response = {.status = 200, .headers = &sized, .header_count = 1},
                   .body = "hello",
                   .asked = g_string_new(NULL),
                   .sent = g_string_new(NULL),
                   .alarm_us = -1};
    pair->server = http1_new(&(ProtocolOptions){.scheme = "http",
                                                .closes = closes,
                                                .converse = converse,
                                                .answer = answer,
                                                .set_alarm = timed ? set_alarm : NULL,
                                                .owner = pair});
    return pair;
}

static void pair_free(Pair *pair)
{
    pair->server->free(pair->server);
    g_string_free(pair->asked, TRUE);
    g_string_free(pair->sent, TRUE);
    g_free(pair);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pair, pair_free)

static const char *take(Pair *pair, size_t record_bytes)
{
    g_autofree uint8_t *record = g_malloc(record_bytes);
    g_string_truncate(pair->sent, 0);
    for (Filled filled; (filled = pair->server->fill(pair->server, record, record_bytes)).length;) {
        g_string_append_len(pair->sent, (const char *)record, (gssize)filled.length);
        pair->padding_bytes += filled.padding_bytes;
    }
    return pair->sent->str;
}

static const char *ask(Pair *pair, const char *text)
{
    assert_true(pair->server->receive(pair->server, (const uint8_t *)text, strlen(text)));
    return take(pair, 1000);
}

static const char *wake_after(Pair *pair, int64_t delay_us)
{
    assert_int_equal(pair->alarm_us, delay_us);
    pair->alarm_us = -1;
    pair->server->wake(pair->server, 0);
    return take(pair, 1000);
}

TEST(requests_are_answered_in_turn_however_their_bytes_are_cut)
{
    static const char text[] =
        "POST /a?b HTTP/1.1\r\nhOST: a.test\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"
        "GET /d HTTP/1.1\r\nHost: a.test:81\r\nCookie:\r\nRange: bytes=1-2 \r\n\r\n";
    for (size_t piece = 1; piece < sizeof text; piece++) {
        g_autoptr(Pair) pair = pair_new(false, false);
        for (size_t at = 0; at < strlen(text); at += piece)
            assert_true(pair->server->receive(pair->server, (const uint8_t *)text + at, MIN(piece, strlen(text) - at)));
        assert_string_equal(take(pair, piece), HEAD_OF_5 "hello" HEAD_OF_5 "hello");
        assert_string_equal(pair->asked->str, "POST http://a.test/a?b abc;GET http://a.test:81/d [bytes=1-2];");
        assert_false(pair->server->is_over(pair->server));
    }
}

TEST(hints_headers_and_chunks_each_wait_for_their_time)
{
    static const Header link = {"link", "</a.css>; rel=preload"};
    static const Pause pauses[] = {{2, 30}};
    for (int open = 0; open < 2; open++) {
        g_autoptr(Pair) pair = pair_new(true, false);
        pair->response = (SiteResponse){.status = 200,
                                        .hints = &link,
                                        .hint_count = 1,
                                        .hints_us = 10000,
                                        .server_us = 250000,
                                        .pauses = pauses,
                                        .pause_count = 1,
                                        .stays_open = open};
        assert_string_equal(ask(pair, GET("/a") GET("/b")), "");
        assert_true(g_str_has_suffix(wake_after(pair, 10000), "\r\nlink: </a.css>; rel=preload\r\n\r\n"));
        assert_true(g_str_has_prefix(pair->sent->str, "HTTP/1.1 103 "));
        assert_string_equal(wake_after(pair, 240000),
                            "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nhe\r\n");
        assert_string_equal(wake_after(pair, 30000), open ? "3\r\nllo\r\n" : "3\r\nllo\r\n0\r\n\r\n");
        assert_int_equal(pair->alarm_us, open ? -1 : 10000);
    }
}

TEST(a_response_without_a_body_leaves_the_connection_usable)
{
    g_autoptr(Pair) pair = pair_new(false, false);
    pair->body = NULL;
    assert_string_equal(ask(pair, "HEAD / HTTP/1.1\r\nHost: a.test\r\n\r\n"), HEAD_OF_5);
    pair->response = (SiteResponse){.status = 204};
    assert_string_equal(ask(pair, GET("/")), "HTTP/1.1 204 No Content\r\n\r\n");
    pair->response.status = 302;
    assert_string_equal(ask(pair, GET("/")), "HTTP/1.1 302 Found\r\ncontent-length: 0\r\n\r\n");
    assert_string_equal(ask(pair, "GET /live HTTP/1.1\r\nHost: a.test\r\nConnection: Upgrade\r\nUpgrade: "
                                  "websocket\r\nSec-WebSocket-Key: a\r\n\r\n"),
                        "HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n");
}

TEST(the_connection_closes_if_either_end_would)
{
    static const struct {
        bool closes;
        const char *request;
    } rows[] = {{true, GET("/")},
                {false, "GET / HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n\r\n"},
                {false, "GET / HTTP/1.0\r\nHost: a.test\r\n\r\n"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Pair) pair = pair_new(false, rows[i].closes);
        assert_true(g_str_has_suffix(ask(pair, rows[i].request), "connection: close\r\n\r\nhello"));
        assert_true(pair->server->is_over(pair->server));
        assert_string_equal(ask(pair, GET("/")), "");
    }
}

TEST(headers_cost_what_the_real_ones_did)
{
    g_autoptr(Pair) pair = pair_new(false, false);
    pair->response.header_bytes = 1500;
    assert_string_equal(ask(pair, GET("/")), HEAD_OF_5 "hello");
    assert_int_equal(pair->padding_bytes, 1500 - strlen(HEAD_OF_5));
}

TEST(a_request_that_failed_gets_no_response_that_a_client_could_use)
{
    g_autoptr(Pair) pair = pair_new(false, false);
    pair->response.status = 0;
    pair->body = NULL;
    assert_non_null(strstr(ask(pair, GET("/")), "content-length: 1\r\ncontent-length: 2\r\n"));
    assert_true(pair->server->is_over(pair->server));
}

TEST(a_client_that_waits_to_send_its_body_is_told_to_go_on)
{
    g_autoptr(Pair) pair = pair_new(false, false);
    assert_string_equal(
        ask(pair, "PUT / HTTP/1.1\r\nHost: a.test\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"),
        "HTTP/1.1 100 Continue\r\n\r\n");
    assert_string_equal(ask(pair, "ab"), HEAD_OF_5 "hello");
    assert_string_equal(pair->asked->str, "PUT http://a.test/ ab;");
}

TEST(what_is_no_request_or_is_too_large_is_refused)
{
    g_autofree char *long_value = g_strnfill(300000, 'a');
    g_autofree char *long_head = g_strconcat("GET / HTTP/1.1\r\nHost: a.test\r\nCookie: ", long_value, NULL);
    const char *const rows[][2] = {{"\x01\x02", "400"},
                                   {"GET / HTTP/1.1\r\n\r\n", "400"},
                                   {"POST / HTTP/1.1\r\nHost: a.test\r\nContent-Length: 99999999999\r\n\r\n", "413"},
                                   {long_head, "413"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Pair) pair = pair_new(false, false);
        assert_true(g_str_has_prefix(ask(pair, rows[i][0]) + strlen("HTTP/1.1 "), rows[i][1]));
        assert_true(pair->server->is_over(pair->server));
        assert_string_equal(pair->asked->str, "");
    }
}

TEST(any_token_is_a_method)
{
    g_autoptr(Pair) pair = pair_new(false, false);
    ask(pair, "QUERY /a HTTP/1.1\r\nHost: a.test\r\nContent-Length: 1\r\n\r\nq\r\npat");
    assert_string_equal(ask(pair, "ch /b HTTP/1.1\r\nHost: a.test\r\n\r\n"), HEAD_OF_5 "hello");
    assert_string_equal(pair->asked->str, "QUERY http://a.test/a q;patch http://a.test/b;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_are_answered_in_turn_however_their_bytes_are_cut),
        cmocka_unit_test(hints_headers_and_chunks_each_wait_for_their_time),
        cmocka_unit_test(a_response_without_a_body_leaves_the_connection_usable),
        cmocka_unit_test(the_connection_closes_if_either_end_would),
        cmocka_unit_test(headers_cost_what_the_real_ones_did),
        cmocka_unit_test(a_request_that_failed_gets_no_response_that_a_client_could_use),
        cmocka_unit_test(a_client_that_waits_to_send_its_body_is_told_to_go_on),
        cmocka_unit_test(what_is_no_request_or_is_too_large_is_refused),
        cmocka_unit_test(any_token_is_a_method),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
