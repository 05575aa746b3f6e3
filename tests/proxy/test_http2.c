/* Our HTTP/2 against nghttp2's client, in memory. A request's path is a letter and its body's size: /a50000. */
#include "check.h"
#include "proxy/http2.h"

#include <nghttp2/nghttp2.h>
#include <stdlib.h>

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

typedef struct {
    Protocol *server;
    nghttp2_session *client;
    SiteResponse response; /* what every answer starts from */
    GString *frames;       /* a letter for each DATA frame, a capital for HEADERS, '!' for a reset */
    size_t body_bytes, padding_bytes, request_body_bytes, bulk_records;
    bool ended_in_bulk;
    GArray *alarms_us;
} Pair;

static void answer(void *owner, const SiteRequest *request, SiteResponse *response)
{
    Pair *pair = owner;
    size_t size = strtoul(request->path + 2, NULL, 10);
    pair->request_body_bytes = request->body ? g_bytes_get_size(request->body) : 0;
    *response = pair->response;
    response->body = g_bytes_new_take(g_strnfill(size, request->path[1]), size);
}

static void set_alarm(void *owner, int64_t delay_us, int32_t stream)
{
    Pair *pair = owner;
    if (delay_us)
        g_array_append_val(pair->alarms_us, delay_us);
    else
        pair->server->wake(pair->server, stream);
}

static char letter_of(int32_t stream)
{
    return (char)('a' + stream / 2);
}

static int on_frame(G_GNUC_UNUSED nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    Pair *pair = data;
    if (frame->hd.type == NGHTTP2_DATA)
        g_string_append_c(pair->frames, letter_of(frame->hd.stream_id));
    else if (frame->hd.type == NGHTTP2_HEADERS)
        g_string_append_c(pair->frames, g_ascii_toupper(letter_of(frame->hd.stream_id)));
    else if (frame->hd.type == NGHTTP2_RST_STREAM)
        g_string_append_c(pair->frames, '!');
    return 0;
}

static int on_data(G_GNUC_UNUSED nghttp2_session *session, G_GNUC_UNUSED uint8_t flags, int32_t stream,
                   const uint8_t *bytes, size_t length, void *data)
{
    for (size_t i = 0; i < length; i++)
        assert_int_equal(bytes[i], letter_of(stream));
    ((Pair *)data)->body_bytes += length;
    return 0;
}

static Pair *pair_new(Order order, uint32_t stream_window)
{
    Pair *pair = g_new(Pair, 1);
    *pair = (Pair){
        .response.status = 200, .frames = g_string_new(NULL), .alarms_us = g_array_new(FALSE, FALSE, sizeof(int64_t))};
    pair->server = http2_new(&(ProtocolOptions){
        .order = order, .max_streams = 100, .answer = answer, .set_alarm = set_alarm, .owner = pair});
    nghttp2_session_callbacks *callbacks;
    nghttp2_option *option;
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_option_new(&option);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_option_set_no_auto_window_update(option, 1);
    nghttp2_session_client_new2(&pair->client, callbacks, pair, option);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_option_del(option);
    nghttp2_submit_settings(pair->client, 0,
                            &(nghttp2_settings_entry){NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, stream_window}, 1);
    nghttp2_submit_window_update(pair->client, 0, 0, 1 << 24);
    return pair;
}

static void pair_free(Pair *pair)
{
    pair->server->free(pair->server);
    nghttp2_session_del(pair->client);
    g_string_free(pair->frames, TRUE);
    g_array_unref(pair->alarms_us);
    g_free(pair);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pair, pair_free)

static void speak(Pair *pair)
{
    const uint8_t *bytes;
    for (ssize_t length; (length = nghttp2_session_mem_send(pair->client, &bytes)) > 0;)
        assert_true(pair->server->receive(pair->server, bytes, (size_t)length));
}

#define FIELD(name, value)                                                    \
    {                                                                         \
        (uint8_t *)(name), (uint8_t *)(value), strlen(name), strlen(value), 0 \
    }

static void ask_with(Pair *pair, const char *path, const char *priority, const nghttp2_data_provider *body)
{
    nghttp2_nv fields[] = {FIELD(":method", body ? "POST" : "GET"), FIELD(":scheme", "https"),
                           FIELD(":authority", "a.test"), FIELD(":path", path), FIELD("priority", priority)};
    assert_true(nghttp2_submit_request(pair->client, NULL, fields, G_N_ELEMENTS(fields), body, NULL) > 0);
    speak(pair);
}

static void ask(Pair *pair, const char *path, const char *priority)
{
    ask_with(pair, path, priority, NULL);
}

/* Takes up to so many records of 1000 bytes, and returns the frames that were in them. */
static const char *take(Pair *pair, int records)
{
    speak(pair);
    g_string_truncate(pair->frames, 0);
    uint8_t record[1000];
    for (Filled filled; records-- && (filled = pair->server->fill(pair->server, record, sizeof record)).length;) {
        assert_int_equal(nghttp2_session_mem_recv(pair->client, record, filled.length), filled.length);
        pair->padding_bytes += filled.padding_bytes;
        pair->bulk_records += filled.is_bulk;
        pair->ended_in_bulk = filled.is_bulk;
    }
    return pair->frames->str;
}

TEST(an_urgent_response_overtakes_what_is_not_yet_written)
{
    static const struct {
        Order order;
        const char *rest;
    } rows[] = {{ORDER_PRIORITY, "Bbbaaaa"}, {ORDER_ARRIVAL, "Baaabbb"}, {ORDER_INTERLEAVED, "Bababaa"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(Pair) pair = pair_new(rows[i].order, 1 << 20);
        ask(pair, "/a4500", "i");
        assert_string_equal(take(pair, 2), "Aaa");
        ask(pair, "/b1800", "u=1, i");
        assert_string_equal(take(pair, 99), rows[i].rest);
        assert_int_equal(pair->body_bytes, 6300);
    }
}

TEST(a_priority_frame_moves_a_stream_unless_the_server_ignores_it)
{
    /* PRIORITY on stream 3: exclusive, on no parent, weight 220. */
    static const uint8_t frame[] = {0, 0, 5, NGHTTP2_PRIORITY, 0, 0, 0, 0, 3, 0x80, 0, 0, 0, 219};
    for (Order order = ORDER_PRIORITY; order <= ORDER_FIRST_PRIORITY; order++) {
        g_autoptr(Pair) pair = pair_new(order, 1 << 20);
        ask(pair, "/a2500", "i");
        ask(pair, "/b1200", "i");
        assert_string_equal(take(pair, 1), "ABa");
        assert_true(pair->server->receive(pair->server, frame, sizeof frame));
        assert_string_equal(take(pair, 99), order == ORDER_PRIORITY ? "bbaa" : "aabb");
    }
}

TEST(a_cancelled_stream_sends_no_more)
{
    g_autoptr(Pair) pair = pair_new(ORDER_PRIORITY, 1 << 20);
    ask(pair, "/a900000", "u=0");
    ask(pair, "/b500", "u=5");
    assert_string_equal(take(pair, 1), "ABa");
    nghttp2_submit_rst_stream(pair->client, 0, 1, NGHTTP2_CANCEL);
    assert_string_equal(take(pair, 1), "b");
    pair->server->wake(pair->server, 1);
    assert_string_equal(take(pair, 99), "");
}

TEST(a_stream_out_of_window_lets_the_next_one_go)
{
    g_autoptr(Pair) pair = pair_new(ORDER_PRIORITY, 300);
    ask(pair, "/a500", "u=0");
    ask(pair, "/b200", "u=5");
    assert_string_equal(take(pair, 99), "ABab");
    nghttp2_submit_window_update(pair->client, 0, 1, 300);
    assert_string_equal(take(pair, 99), "a");
    assert_int_equal(pair->body_bytes, 700);
}

TEST(a_response_waits_for_its_server_time_and_at_each_pause)
{
    static const Pause pauses[] = {{0, 5}, {100, 30}, {100, 45}};
    g_autoptr(Pair) pair = pair_new(ORDER_PRIORITY, 1 << 20);
    pair->response = (SiteResponse){.status = 200, .server_us = 120000, .pauses = pauses, .pause_count = 3};
    ask(pair, "/a300", "u=0");
    static const struct {
        const char *frames;
        size_t bytes;
        int64_t next_us;
    } rows[] = {{"", 0, 120000}, {"A", 0, 5000}, {"a", 100, 25000}, {"", 100, 15000}};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_string_equal(take(pair, 99), rows[i].frames);
        assert_int_equal(pair->body_bytes, rows[i].bytes);
        assert_int_equal(g_array_index(pair->alarms_us, int64_t, i), rows[i].next_us);
        pair->server->wake(pair->server, 1);
    }
    assert_string_equal(take(pair, 99), "a");
    assert_int_equal(pair->body_bytes, 300);
}

TEST(hints_go_ahead_at_their_own_time_and_an_open_stream_never_ends)
{
    static const Header link = {"link", "</a.css>; rel=preload"};
    g_autoptr(Pair) pair = pair_new(ORDER_PRIORITY, 1 << 20);
    pair->response = (SiteResponse){
        .status = 200, .hints = &link, .hint_count = 1, .hints_us = 10000, .server_us = 250000, .stays_open = true};
    ask(pair, "/a300", "u=0");
    assert_string_equal(take(pair, 99), "");
    pair->server->wake(pair->server, 1);
    assert_string_equal(take(pair, 99), "A");
    pair->server->wake(pair->server, 1);
    assert_string_equal(take(pair, 99), "Aa");
    assert_int_equal(pair->alarms_us->len, 2);
    assert_int_equal(g_array_index(pair->alarms_us, int64_t, 0), 10000);
    assert_int_equal(g_array_index(pair->alarms_us, int64_t, 1), 240000);
    assert_int_equal(nghttp2_session_get_stream_remote_close(pair->client, 1), 0);
}

TEST(headers_cost_what_the_real_ones_did_and_may_span_records)
{
    g_autofree char *long_value = g_strnfill(3000, '~');
    Header header = {"content-security-policy", long_value};
    g_autoptr(Pair) pair = pair_new(ORDER_PRIORITY, 1 << 20);
    pair->response.header_bytes = 700;
    take(pair, 1);
    ask(pair, "/a900", "u=0");
    assert_string_equal(take(pair, 1), "Aa");
    assert_int_equal(pair->body_bytes, 1000 - 700 - 9);
    take(pair, 1);
    assert_int_equal(pair->padding_bytes, 700 - 10); /* a frame header, and one byte for the status */
    pair->response = (SiteResponse){.status = 200, .headers = &header, .header_count = 1};
    ask(pair, "/b10", "u=0");
    assert_string_equal(take(pair, 3), "");
    assert_string_equal(take(pair, 1), "Bb");
}

TEST(only_the_middle_of_a_long_body_may_be_late)
{
    g_autoptr(Pair) pair = pair_new(ORDER_PRIORITY, 1 << 20);
    ask(pair, "/a250000", "u=0");
    take(pair, 999);
    assert_int_equal(pair->bulk_records, 0);
    ask(pair, "/b362000", "u=0");
    take(pair, 999);
    assert_in_range(pair->bulk_records, 100, 101);
    assert_false(pair->ended_in_bulk);
}

TEST(a_request_that_failed_in_the_recording_is_reset)
{
    g_autoptr(Pair) pair = pair_new(ORDER_PRIORITY, 1 << 20);
    pair->response.status = 0;
    ask(pair, "/a10", "u=0");
    assert_string_equal(take(pair, 99), "!");
}

static ssize_t upload(G_GNUC_UNUSED nghttp2_session *session, G_GNUC_UNUSED int32_t stream, uint8_t *buffer,
                      size_t most, uint32_t *flags, nghttp2_data_source *source, G_GNUC_UNUSED void *data)
{
    size_t *left = source->ptr, length = MIN(*left, most);
    memset(buffer, 'x', length);
    *flags = (*left -= length) ? 0 : NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)length;
}

TEST(a_request_body_is_gathered_up_to_the_limit)
{
    for (int over = 0; over < 2; over++) {
        size_t size = over ? PROTOCOL_MOST_REQUEST_BYTES + 1 : 300000, left = size;
        g_autoptr(Pair) pair = pair_new(ORDER_PRIORITY, 1 << 20);
        ask_with(pair, "/a10", "u=0", &(nghttp2_data_provider){{.ptr = &left}, upload});
        for (int round = 0; round < 100 && !*take(pair, 99); round++)
            ;
        assert_string_equal(pair->frames->str, over ? "!" : "Aa");
        assert_int_equal(pair->request_body_bytes, over ? 0 : size);
    }
}

TEST(what_is_not_http2_ends_the_connection)
{
    g_autoptr(Pair) pair = pair_new(ORDER_PRIORITY, 1 << 20);
    static const uint8_t line[] = "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n";
    assert_false(pair->server->receive(pair->server, line, sizeof line - 1));
    assert_true(pair->server->is_over(pair->server));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_urgent_response_overtakes_what_is_not_yet_written),
        cmocka_unit_test(a_priority_frame_moves_a_stream_unless_the_server_ignores_it),
        cmocka_unit_test(a_cancelled_stream_sends_no_more),
        cmocka_unit_test(a_stream_out_of_window_lets_the_next_one_go),
        cmocka_unit_test(a_response_waits_for_its_server_time_and_at_each_pause),
        cmocka_unit_test(hints_go_ahead_at_their_own_time_and_an_open_stream_never_ends),
        cmocka_unit_test(headers_cost_what_the_real_ones_did_and_may_span_records),
        cmocka_unit_test(only_the_middle_of_a_long_body_may_be_late),
        cmocka_unit_test(a_request_that_failed_in_the_recording_is_reset),
        cmocka_unit_test(a_request_body_is_gathered_up_to_the_limit),
        cmocka_unit_test(what_is_not_http2_ends_the_connection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
