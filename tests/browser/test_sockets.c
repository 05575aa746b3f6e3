#include "browser/sockets.h"
#include "check.h"

static void tell(Sockets *sockets, const char *name, const char *members)
{
    g_autofree char *method = g_strconcat("Network.webSocket", name, NULL);
    g_autofree char *text = g_strdup_printf("{\"requestId\": \"1\", \"timestamp\": 9, %s}", members);
    g_autoptr(json_t) params = json_loads(g_strdelimit(text, "'", '"'), JSON_ALLOW_NUL, NULL);
    assert_non_null(params);
    sockets_note_event(sockets, &(DevtoolsEvent){"", method, params});
}

/* One compressed socket, all of whose events come late, at 9 s. */
static Load *load_with_socket(void)
{
    Load *load = load_new();
    Sockets *sockets = sockets_new(load);
    tell(sockets, "Created", "'url': 'wss://app.test/feed?a=1'");
    tell(sockets, "WillSendHandshakeRequest",
         "'request': {'headers': {'Sec-WebSocket-Key': 'KEY', 'Sec-WebSocket-Protocol': 'a, b'}}");
    tell(sockets, "HandshakeResponseReceived",
         "'response': {'status': 101, 'headers': {'sec-websocket-protocol': 'b', "
         "'Sec-WebSocket-Extensions': 'permessage-deflate'}}");
    tell(sockets, "FrameSent", "'response': {'opcode': 1, 'payloadData': 'a\\u0000b'}");
    tell(sockets, "FrameReceived", "'response': {'opcode': 2, 'payloadData': 'AP8='}");
    tell(sockets, "FrameReceived", "'response': {'opcode': 1, 'payloadData': ''}");
    tell(sockets, "Closed", "'x': 0");
    sockets_free(sockets);
    return load;
}

/* Takes `params`. A frame's track is any that is free. */
static void log_event(FrameLog *log, const char *start, const char *name, int at_us, json_t *params)
{
    json_object_set_new(params, "source_start_time", json_string(start));
    g_autoptr(json_t) events = json_pack("[{ss si s{ss} s{so}}]", "name", name, "ts", at_us, "id2", "local",
                                         strstr(name, "FRAME") ? "0x1f" : "0xe", "args", "params", params);
    frame_log_add(log, events);
}

static void log_frame(FrameLog *log, const char *start, bool from_client, int at_us, int opcode, int bytes)
{
    log_event(log, start, from_client ? "WEBSOCKET_SENT_FRAME_HEADER" : "WEBSOCKET_RECV_FRAME_HEADER", at_us,
              json_pack("{si si}", "opcode", opcode, "payload_length", bytes));
}

static FrameLog *log_with_handshake(void)
{
    FrameLog *log = frame_log_new();
    log_event(log, "1", "HTTP_TRANSACTION_SEND_REQUEST_HEADERS", 10,
              json_pack("{s[s]}", "headers", "Sec-WebSocket-Key: KEY"));
    log_event(log, "1", "HTTP_TRANSACTION_READ_RESPONSE_HEADERS", 20,
              json_pack("{s[s]}", "headers", "HTTP/1.1 101 Go"));
    return log;
}

static void devtools_gives_the_content_and_the_net_log_the_times(G_GNUC_UNUSED void **state)
{
    g_autoptr(Load) load = load_with_socket();
    g_autoptr(FrameLog) log = log_with_handshake();
    log_frame(log, "2", false, 25, OPCODE_TEXT, 999);
    log_frame(log, "1", true, 30, OPCODE_TEXT, 5);
    log_frame(log, "1", false, 40, OPCODE_BINARY, 3);
    log_frame(log, "1", false, 45, 9, 100); /* a ping */
    log_frame(log, "1", false, 50, OPCODE_CONTINUATION, 4);
    log_frame(log, "1", false, 60, OPCODE_TEXT, 1);
    log_frame(log, "1", false, 70, OPCODE_TEXT, 8); /* the page never got to it */
    sockets_take_frames(load, log);

    const LoadSocket *socket = load->sockets->pdata[0];
    const LoadMessage *sent = &g_array_index(socket->sent, LoadMessage, 0);
    const LoadMessage *received = &g_array_index(socket->received, LoadMessage, 0);
    assert_string_equal(socket->url, "https://app.test/feed?a=1");
    assert_string_equal(socket->protocol, "b");
    assert_true(socket->compressed && socket->framed && received->binary && !sent->binary);
    assert_int_equal(g_bytes_get_size(sent->payload), 3);
    assert_memory_equal(g_bytes_get_data(received->payload, NULL), "\x00\xff", 2);
    assert_true(socket->answered_us == 20 && sent->at_us == 30 && received[0].at_us == 40 && received[1].at_us == 60);
    assert_true(received[0].wire_bytes == 7 && received[1].wire_bytes == 1);
    assert_int_equal(socket->ending, ENDING_DROPPED);
}

static void the_first_close_frame_says_who_ended_it(G_GNUC_UNUSED void **state)
{
    for (int by_client = 0; by_client < 2; by_client++) {
        g_autoptr(Load) load = load_with_socket();
        g_autoptr(FrameLog) log = log_with_handshake();
        log_frame(log, "1", !by_client, 90, OPCODE_CLOSE, 2);
        log_frame(log, "1", by_client, 80, OPCODE_CLOSE, 2);
        sockets_take_frames(load, log);
        const LoadSocket *socket = load->sockets->pdata[0];
        assert_int_equal(socket->ending, by_client ? ENDING_NONE : ENDING_CLOSED);
        assert_near(socket->ended_us, 80, 0);
    }
}

static void add_received(LoadSocket *socket, double at_us, const char *text)
{
    g_autoptr(GBytes) payload = g_bytes_new_static(text, strlen(text));
    load_socket_add_message(socket, false, at_us, false, payload);
}

static void sockets_of_one_millisecond_are_told_apart(G_GNUC_UNUSED void **state)
{
    g_autoptr(Load) load = load_new();
    g_autoptr(FrameLog) log = log_with_handshake();
    log_event(log, "1", "HTTP_TRANSACTION_SEND_REQUEST_HEADERS", 10,
              json_pack("{s[s]}", "headers", "Sec-WebSocket-Key: OTHER"));
    LoadSocket *first = load_add_socket(load, "https://app.test/1"),
               *second = load_add_socket(load, "https://app.test/2");
    first->key = g_strdup("KEY");
    second->key = g_strdup("OTHER");
    add_received(first, 900, "late");
    add_received(first, 902, "same");
    add_received(second, 500, "long one");
    add_received(second, 901, "same");
    first->ended_us = 990;
    second->ended_us = 980;
    static const int sizes[] = {4, 8, 4, 4};
    for (int i = 0; i < 4; i++)
        log_frame(log, "1", false, 100 + i, OPCODE_TEXT, sizes[i]);
    log_frame(log, "1", false, 200, OPCODE_CLOSE, 2);
    log_frame(log, "1", true, 201, OPCODE_CLOSE, 2);
    log_frame(log, "1", true, 300, OPCODE_CLOSE, 2);
    sockets_take_frames(load, log);

    const LoadMessage *a = &g_array_index(first->received, LoadMessage, 0);
    const LoadMessage *b = &g_array_index(second->received, LoadMessage, 0);
    assert_true(a[0].at_us == 100 && b[0].at_us == 101 && b[1].at_us == 102 && a[1].at_us == 103);
    assert_true(first->ending == ENDING_NONE && second->ending == ENDING_CLOSED);
}

static void a_refusal_has_its_status(G_GNUC_UNUSED void **state)
{
    g_autoptr(Load) load = load_new();
    Sockets *sockets = sockets_new(load);
    tell(sockets, "Created", "'url': 'ws://app.test/'");
    tell(sockets, "FrameError", "'errorMessage': 'Error during WebSocket handshake: Unexpected response code: 403'");
    sockets_free(sockets);
    assert_int_equal(((const LoadSocket *)load->sockets->pdata[0])->status, 403);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devtools_gives_the_content_and_the_net_log_the_times),
        cmocka_unit_test(the_first_close_frame_says_who_ended_it),
        cmocka_unit_test(sockets_of_one_millisecond_are_told_apart),
        cmocka_unit_test(a_refusal_has_its_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
