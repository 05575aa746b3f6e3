/* A client that writes and reads raw frames, on a virtual clock. */
#include "archives/request.h"
#include "archives/socket_message.h"
#include "base/scratch.h"
#include "proxy/aliases.h"
#include "proxy/miss.h"
#include "proxy/websocket.h"
#include "scene.h"

#define ZLIB_CONST
#include <zlib.h>

#define FEED PAGE_URL "feed"

enum { FINAL = 0x80, COMPRESSED = 0x40, TEXT = 1, BINARY = 2, CLOSE = 8, PING = 9, PONG = 10 };
enum { RECORD_BYTES = 1000, MOST_PLAIN_BYTES = 200000 };

typedef struct {
    int64_t at_us;
    int32_t id;
} Alarm;

typedef struct {
    void *scene;
    Archive *archive;
    Socket *socket; /* the one being recorded */
    GString *payloads;
    GArray *questions;

    Conversations *conversations;
    Protocol *protocol;
    int64_t now_us;
    GArray *alarms;
    GByteArray *unread;
    z_stream inflater;
    size_t link_bytes;
    GString *heard; /* "TEXT@MS " for each message */
} Talk;

static void clear_question(void *question)
{
    g_bytes_unref(((Question *)question)->body);
}

static Socket *record_socket(Talk *talk, const char *url, int status)
{
    Socket *socket = archive_add_socket(talk->archive);
    socket->url = g_strdup(url);
    socket->status = status;
    return socket;
}

static int set_up(void **state)
{
    Talk *talk = *state = g_new0(Talk, 1);
    scene_set_up(&talk->scene);
    scene_record_page(talk->scene, PAGE_URL, "<p>");
    talk->archive = ((Scene *)talk->scene)->archive;
    talk->socket = record_socket(talk, FEED, SOCKET_OPENED);
    talk->payloads = g_string_new(NULL);
    talk->heard = g_string_new(NULL);
    talk->questions = g_array_new(FALSE, FALSE, sizeof(Question));
    g_array_set_clear_func(talk->questions, clear_question);
    talk->alarms = g_array_new(FALSE, FALSE, sizeof(Alarm));
    talk->unread = g_byte_array_new();
    return inflateInit2(&talk->inflater, -MAX_WBITS);
}

static int tear_down(void **state)
{
    g_autofree Talk *talk = *state;
    conversations_free(talk->conversations);
    if (talk->protocol)
        talk->protocol->free(talk->protocol);
    g_string_free(talk->payloads, TRUE);
    g_string_free(talk->heard, TRUE);
    g_array_unref(talk->questions);
    g_array_unref(talk->alarms);
    g_byte_array_unref(talk->unread);
    inflateEnd(&talk->inflater);
    return scene_tear_down(&talk->scene);
}

/* `loose` is the path of a field, or NULL. */
static ClientMessage *record_question(Talk *talk, const char *text, const char *loose)
{
    Question question = {.body = g_bytes_new(text, strlen(text)), .source = talk->questions->len};
    g_array_append_val(talk->questions, question);
    g_autoptr(GArray) fields = socket_message_fields(talk->archive, question.body);
    ClientMessage *message = socket_add_client_message(talk->socket);
    for (guint i = 0; i < fields->len; i++)
        if (g_strcmp0(g_array_index(fields, MessageField, i).path, loose) == 0)
            g_ptr_array_add(message->loose_fields, g_strdup(g_array_index(fields, MessageField, i).name));
    message->hash = request_hash_body(talk->archive, question.body);
    message->key = fields->len ? socket_message_key(talk->archive, fields, message->loose_fields) : NULL;
    return message;
}

/* It follows the last question. */
static ServerMessage *record_line(Talk *talk, double delay_ms, const char *text)
{
    g_autoptr(GBytes) payload = g_bytes_new(text, strlen(text));
    ServerMessage *message = socket_add_server_message(talk->socket);
    socket_message_find_echoes(talk->archive, talk->questions, payload, message->echoes);
    message->after = (int)talk->questions->len - 1;
    message->delay_ms = delay_ms;
    message->is_answer = message->echoes->len;
    message->offset_bytes = talk->payloads->len;
    message->length_bytes = strlen(text);
    g_string_append(talk->payloads, text);
    return message;
}

static void set_alarm(void *owner, int64_t delay_us, int32_t id)
{
    Talk *talk = owner;
    guint place = 0;
    while (place < talk->alarms->len && g_array_index(talk->alarms, Alarm, place).at_us <= talk->now_us + delay_us)
        place++;
    g_array_insert_val(talk->alarms, place, ((Alarm){talk->now_us + delay_us, id}));
}

static void finish_recording(Talk *talk)
{
    talk->socket->body = talk->payloads->len ? scene_store(talk->scene, talk->payloads->str) : NULL;
    talk->socket->body_bytes = talk->payloads->len;
    scene_open(talk->scene, DOCUMENT_RECORDED);
    talk->conversations = conversations_new(((Scene *)talk->scene)->archive, NULL);
}

static void connect_with(Talk *talk, void (*alarm)(void *, int64_t, int32_t))
{
    finish_recording(talk);
    talk->protocol = websocket_new(&(ProtocolOptions){.set_alarm = alarm, .owner = talk},
                                   conversations_open(talk->conversations, FEED));
}

static void note_frame(Talk *talk, uint8_t first, const uint8_t *payload, size_t size)
{
    g_autofree uint8_t *plain = g_malloc(MOST_PLAIN_BYTES);
    if (first & COMPRESSED) {
        g_autoptr(GByteArray) packed = g_byte_array_append(g_byte_array_new(), payload, (guint)size);
        g_byte_array_append(packed, (const uint8_t *)"\0\0\xff\xff", 4);
        talk->inflater.next_in = packed->data;
        talk->inflater.avail_in = packed->len;
        talk->inflater.next_out = plain;
        talk->inflater.avail_out = MOST_PLAIN_BYTES;
        assert_int_equal(inflate(&talk->inflater, Z_SYNC_FLUSH), Z_OK);
        payload = plain;
        size = MOST_PLAIN_BYTES - talk->inflater.avail_out;
    }
    int opcode = first & 0xf;
    if (opcode == CLOSE)
        g_string_append_printf(talk->heard, "close:%d", size ? payload[0] << 8 | payload[1] : 0);
    else
        g_string_append_printf(talk->heard, "%s%.*s",
                               opcode == PONG     ? "pong:"
                               : opcode == BINARY ? "binary:"
                                                  : "",
                               (int)size, payload);
    g_string_append_printf(talk->heard, "@%d ", (int)(talk->now_us / 1000));
}

static void read_frames(Talk *talk)
{
    uint8_t record[RECORD_BYTES];
    for (Filled filled; (filled = talk->protocol->fill(talk->protocol, record, sizeof record)).length;) {
        g_byte_array_append(talk->unread, record, (guint)filled.length);
        talk->link_bytes += filled.length + filled.padding_bytes;
    }
    while (talk->unread->len) {
        const uint8_t *frame = talk->unread->data;
        size_t header = frame[1] == 127 ? 10 : frame[1] == 126 ? 4 : 2, size = header == 2 ? frame[1] : 0;
        for (size_t i = 2; i < header; i++)
            size = size << 8 | frame[i];
        note_frame(talk, frame[0], frame + header, size);
        g_byte_array_remove_range(talk->unread, 0, (guint)(header + size));
    }
}

static void run_until(Talk *talk, int ms)
{
    read_frames(talk);
    while (talk->alarms->len && g_array_index(talk->alarms, Alarm, 0).at_us <= ms * 1000L) {
        Alarm alarm = g_array_index(talk->alarms, Alarm, 0);
        g_array_remove_index(talk->alarms, 0);
        talk->now_us = alarm.at_us;
        talk->protocol->wake(talk->protocol, alarm.id);
        read_frames(talk);
    }
    talk->now_us = ms * 1000L;
}

/* Byte by byte, as a network may split it anywhere. */
static void send_bytes(Talk *talk, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        assert_true(talk->protocol->receive(talk->protocol, (const uint8_t *)bytes + i, 1));
}

static void send_frame(Talk *talk, uint8_t first, const char *payload, size_t size)
{
    send_bytes(talk, (uint8_t[]){first, (uint8_t)(0x80 | size), 0, 0, 0, 0}, 6);
    send_bytes(talk, payload, size);
}

static void say(Talk *talk, int at_ms, const char *text)
{
    run_until(talk, at_ms);
    send_frame(talk, FINAL | TEXT, text, strlen(text));
}

static const char *heard(Talk *talk)
{
    run_until(talk, 60000);
    return g_strchomp(talk->heard->str);
}

static void messages_wait_for_their_question_and_then_for_their_delay(void **state)
{
    Talk *talk = *state;
    record_line(talk, 5, "hello");
    record_question(talk, "prices", NULL);
    record_line(talk, 100, "one");
    record_line(talk, 90, "two")->binary = true;
    record_line(talk, 300, "");
    talk->socket->end = (SocketEnd){.happened = true, .after = 0, .delay_ms = 200};
    connect_with(talk, set_alarm);
    say(talk, 2000, "prices");
    assert_string_equal(heard(talk), "hello@5 one@2100 binary:two@2100 @2300 close:1000@2300");
    assert_false(talk->protocol->is_over(talk->protocol));
    send_frame(talk, FINAL | CLOSE, "", 0);
    assert_true(talk->protocol->is_over(talk->protocol));
}

static void only_a_known_answer_overtakes(void **state)
{
    Talk *talk = *state;
    record_line(talk, 500, "tick1");
    record_question(talk, "a", NULL);
    record_line(talk, 10, "tick2");
    record_question(talk, "never sent", NULL);
    record_line(talk, 10, "never said");
    record_question(talk, "b", NULL);
    record_line(talk, 11, "B")->is_answer = true;
    record_question(talk, "c", NULL);
    record_line(talk, 620, "C")->is_answer = true;
    record_question(talk, "d", NULL);
    record_line(talk, 619, "D")->is_answer = true;
    connect_with(talk, set_alarm);
    for (const char *const *text = (const char *const[]){"a", "b", "c", "d", NULL}; *text; text++)
        say(talk, 0, *text);
    assert_string_equal(heard(talk), "B@11 tick1@500 tick2@500 C@620 D@620");
}

static void questions_in_another_order_get_their_own_answers_and_ids(void **state)
{
    Talk *talk = *state;
    record_question(talk, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"a\"}", NULL);
    record_line(talk, 10, "{\"id\":1,\"result\":\"A\"}");
    record_question(talk, "420[\"get\",\"b\"]", "/id");
    record_line(talk, 10, "430[\"B\"]");
    record_question(talk, "[null,\"3\",\"room\",\"c\",{}]", "/ref");
    record_line(talk, 10, "[null,\"3\",\"room\",\"phx_reply\",\"C\"]");
    connect_with(talk, set_alarm);
    say(talk, 0, "[null,\"12\",\"room\",\"c\",{}]");
    say(talk, 100, "4257[\"get\",\"b\"]");
    say(talk, 200, "{\"method\":\"a\",\"id\":99,\"jsonrpc\":\"2.0\"}");
    say(talk, 300, "4258[\"get\",\"b\"]");
    assert_string_equal(heard(talk), "[null,\"12\",\"room\",\"phx_reply\",\"C\"]@10 4357[\"B\"]@110 "
                                     "{\"id\":99,\"result\":\"A\"}@210 4358[\"B\"]@310");
}

static void another_question_gets_no_answer_and_is_reported(void **state)
{
    Talk *talk = *state;
    record_question(talk, "{\"method\":\"news\"}", NULL);
    record_line(talk, 0, "news");
    record_question(talk, "ping", NULL);
    record_line(talk, 1, "pong")->is_answer = true;
    record_line(talk, 2, "once");
    record_question(talk, "nonce 1", NULL)->by_order = true;
    record_line(talk, 0, "welcome");
    connect_with(talk, set_alarm);
    say(talk, 0, "{\"method\":\"sport\"}");
    say(talk, 10, "ping");
    say(talk, 20, "ping");
    say(talk, 30, "nonce 2");
    say(talk, 40, "nonce 3");
    assert_string_equal(heard(talk), "pong@11 once@12 pong@21 welcome@30");
    const GPtrArray *misses = conversations_misses(talk->conversations);
    assert_int_equal(misses->len, 2);
    assert_string_equal(((const Miss *)misses->pdata[0])->url, FEED);
    assert_string_equal(((const Miss *)misses->pdata[0])->operation, "sport");
}

static void fragments_pings_and_closes_are_understood(void **state)
{
    Talk *talk = *state;
    record_question(talk, "prices", NULL);
    record_line(talk, 5000, "at once");
    connect_with(talk, NULL);
    send_frame(talk, TEXT, "pri", 3);
    send_frame(talk, FINAL | PING, "p", 1);
    send_frame(talk, FINAL, "ces", 3);
    read_frames(talk);
    send_frame(talk, FINAL | CLOSE, "\x0f\xa0", 2);
    assert_string_equal(heard(talk), "pong:p@0 at once@0 close:4000@0");
    assert_true(talk->protocol->is_over(talk->protocol));
}

static void a_message_past_the_limit_is_refused_by_its_header(void **state)
{
    Talk *talk = *state;
    connect_with(talk, set_alarm);
    send_bytes(talk, (uint8_t[]){FINAL | BINARY, 0xff, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 'x'}, 15);
    assert_string_equal(heard(talk), "close:1009@0");
    assert_true(talk->protocol->is_over(talk->protocol));
}

static void a_dropped_connection_is_dropped_after_its_messages(void **state)
{
    Talk *talk = *state;
    record_line(talk, 50, "last words");
    talk->socket->end = (SocketEnd){true, true, SOCKET_OPENING, 80};
    connect_with(talk, set_alarm);
    run_until(talk, 79);
    assert_false(talk->protocol->is_over(talk->protocol));
    assert_string_equal(heard(talk), "last words@50");
    assert_true(talk->protocol->is_over(talk->protocol));
}

static void compressed_messages_take_their_real_size_on_the_link(void **state)
{
    enum { WIRE_BYTES = 5000 };
    Talk *talk = *state;
    g_autofree char *large = g_strdup_printf("{\"id\":1,\"result\":\"%0100000d\"}", 7);
    talk->socket->compressed = true;
    record_line(talk, 0, "again and again");
    record_question(talk, "Hello", NULL);
    record_line(talk, 0, "again and again");
    record_question(talk, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"a\"}", NULL);
    record_line(talk, 0, large)->wire_bytes = WIRE_BYTES;
    record_line(talk, 0, "again and again");
    connect_with(talk, set_alarm);
    send_frame(talk, FINAL | COMPRESSED | TEXT, "\xf2\x48\xcd\xc9\xc9\x07\x00", 7); /* "Hello", from RFC 7692 */
    say(talk, 0, "{\"jsonrpc\":\"2.0\",\"id\":22,\"method\":\"a\"}");
    g_autofree char *expected = g_strdup_printf(
        "again and again@0 again and again@0 {\"id\":22,\"result\":\"%0100000d\"}@0 again and again@0", 7);
    assert_string_equal(heard(talk), expected);
    assert_in_range(talk->link_bytes, WIRE_BYTES, WIRE_BYTES + 60);
}

/* The status, then the value of each header. */
static char *shake_hands(Talk *talk, const char *url, const char *protocols, const char *extensions)
{
    g_autoptr(Conversation) conversation = conversations_open(talk->conversations, url);
    SiteResponse response;
    conversation_heed_extensions(conversation, extensions);
    conversation_handshake(conversation, protocols, &response);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%d", response.status);
    for (size_t i = 0; i < response.header_count; i++)
        g_string_append_printf(text, " %s", response.headers[i].value);
    site_response_clear(&response);
    return g_string_free(text, FALSE);
}

static void handshakes_go_in_recorded_order_and_the_last_repeats(void **state)
{
    Talk *talk = *state;
    archive_add_volatile_param(talk->archive, PAGE_URL "chat", "t");
    record_socket(talk, PAGE_URL "chat?t=1", 0);
    record_socket(talk, PAGE_URL "chat?t=2", 503);
    Socket *socket = record_socket(talk, PAGE_URL "chat?t=3", SOCKET_OPENED);
    socket->protocol_hash = socket_hash_name(talk->archive, "v2");
    socket->protocol_index = 1;
    socket->compressed = true;
    finish_recording(talk);
    assert_new_string(shake_hands(talk, PAGE_URL "chat?t=7", NULL, NULL), "0 0");
    assert_new_string(shake_hands(talk, PAGE_URL "chat?t=8", NULL, NULL), "503 0");
    assert_new_string(shake_hands(talk, PAGE_URL "chat?t=9", "v2, v1", "permessage-deflate; client_max_window_bits"),
                      "101 v2 permessage-deflate");
    assert_new_string(shake_hands(talk, PAGE_URL "chat?t=9", "bearer, token, v1", NULL), "101 token");
    assert_new_string(shake_hands(talk, PAGE_URL "chat?t=9", NULL, NULL), "101");
    assert_null(conversations_open(talk->conversations, PAGE_URL "chat?room=2"));
    g_autoptr(Conversations) none = conversations_new(NULL, NULL);
    assert_null(conversations_open(none, FEED));
}

static void a_real_value_in_a_message_matches_its_placeholder(void **state)
{
    Talk *talk = *state;
    record_question(talk, "join xxxxxxxx", NULL);
    record_line(talk, 5, "joined");
    connect_with(talk, set_alarm);
    Aliases *aliases = aliases_new(&(Alias){"real1234", "xxxxxxxx"}, 1);
    conversations_heed_aliases(talk->conversations, aliases);
    say(talk, 0, "join real1234");
    assert_string_equal(heard(talk), "joined@5");
    aliases_free(aliases);
}

#define talk_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        talk_test(messages_wait_for_their_question_and_then_for_their_delay),
        talk_test(only_a_known_answer_overtakes),
        talk_test(questions_in_another_order_get_their_own_answers_and_ids),
        talk_test(another_question_gets_no_answer_and_is_reported),
        talk_test(fragments_pings_and_closes_are_understood),
        talk_test(a_message_past_the_limit_is_refused_by_its_header),
        talk_test(a_dropped_connection_is_dropped_after_its_messages),
        talk_test(compressed_messages_take_their_real_size_on_the_link),
        talk_test(handshakes_go_in_recorded_order_and_the_last_repeats),
        talk_test(a_real_value_in_a_message_matches_its_placeholder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
