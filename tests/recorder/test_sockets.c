#include "archives/socket.h"
#include "browser/sockets.h"
#include "scene.h"

#define FEED SHOP "/feed"

enum { OPEN_MS = 1000 };

static double rtt_ms(void)
{
    g_autoptr(Network) network = network_new();
    return network_rtt_ms(network);
}

/* Its handshake took the server 30 ms. */
static LoadSocket *open_socket(Scene *scene, int load, const char *url)
{
    LoadSocket *socket = load_add_socket(scene->loads[load], url);
    socket->status = SOCKET_OPENED;
    socket->framed = load != SCENE_BODIES;
    socket->answered_us = OPEN_MS * 1000;
    socket->sent_us = (OPEN_MS - 30 - rtt_ms()) * 1000;
    return socket;
}

G_GNUC_PRINTF(4, 5) static void add(LoadSocket *socket, bool from_client, double at_ms, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_autoptr(GBytes) payload = g_bytes_new_take(text, strlen(text));
    load_socket_add_message(socket, from_client, (OPEN_MS + at_ms) * 1000, false, payload);
}

#define client_sends(socket, at_ms, ...) add(socket, true, at_ms, __VA_ARGS__)
#define client_gets(socket, at_ms, ...) add(socket, false, at_ms, __VA_ARGS__)

static const Socket *socket_at(const Archive *archive, guint index)
{
    assert_true(index < archive->sockets->len);
    return archive->sockets->pdata[index];
}

/* Such as "-1+5 0=100": what each server message followed (+) or answered (=), and its delay. */
static char *describe(const Socket *socket)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < socket->server_messages->len; i++) {
        const ServerMessage *message = socket->server_messages->pdata[i];
        g_string_append_printf(text, "%d%c%.0f ", message->after, message->is_answer ? '=' : '+', message->delay_ms);
    }
    return g_strchomp(g_string_free(text, FALSE));
}

static const ClientMessage *question(const Socket *socket, guint index)
{
    return socket->client_messages->pdata[index];
}

static void delays_are_medians_without_the_round_trip(G_GNUC_UNUSED void **state)
{
    static const double server_ms[SCENE_LOADS] = {100, 900, 120, 5000};
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    for (int load = 0; load < SCENE_LOADS; load++) {
        g_autofree char *url = g_strdup_printf(FEED "?t=%d", load);
        LoadSocket *socket = open_socket(scene, load, url);
        /* In the body load, a busy page heard the greeting only after it had asked. */
        client_gets(socket, load == SCENE_BODIES ? 800 : 5, "hello at %d", load);
        client_sends(socket, 200, "prices");
        client_gets(socket, 200 + rtt_ms() + server_ms[load], "price %d", load);
        socket->ending = socket->framed ? ENDING_CLOSED : ENDING_NONE;
        socket->ended_us = (OPEN_MS + 200 + rtt_ms() + 6000) * 1000;
    }
    g_autoptr(Archive) archive = scene_record(scene, NULL);

    const Socket *socket = socket_at(archive, 0);
    assert_new_string(describe(socket), "-1+5 0+120");
    assert_near(socket->server_ms, 30, 0.01);
    assert_true(socket->end.happened && !socket->end.abrupt && socket->end.after == 0);
    assert_near(socket->end.delay_ms, 6000, 0.01);
    assert_new_string(scene_read_body(archive, socket->body), "hello at 3price 3");
    assert_true(archive_param_is_volatile(archive, FEED, "t"));
    assert_false(question(socket, 0)->by_order);
    assert_new_string(scene_gaps(archive), "");
    assert_new_string(scene_notes(archive), "");
}

static void each_message_is_tied_to_its_cause(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    double rtt = rtt_ms();
    for (int load = 0; load < SCENE_LOADS; load++) {
        LoadSocket *ids = open_socket(scene, load, SHOP "/ids"), *words = open_socket(scene, load, SHOP "/words");
        client_sends(ids, 0, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"slow\"}");
        client_sends(ids, 10, "{\"jsonrpc\":\"2.0\",\"id\":2,\"method\":\"quick\"}");
        client_gets(ids, 30 + rtt, "{\"id\":2,\"result\":1}");
        client_gets(ids, 300 + rtt, "{\"id\":1,\"result\":2}");

        client_sends(words, 0, "subscribe news");
        client_sends(words, 10, "subscribe prices");
        client_gets(words, 50 + rtt, "news: none");
        client_gets(words, 70 + rtt, "prices: high");

        LoadSocket *beats = open_socket(scene, load, SHOP "/beats");
        client_sends(beats, 0, "report");
        client_sends(beats, 100, "ping");
        client_gets(beats, 101 + rtt, "pong");
        client_gets(beats, 500 + rtt, "all is well");

        LoadSocket *crossing = open_socket(scene, load, SHOP "/crossing");
        client_sends(crossing, 100, "hello");
        client_gets(crossing, 101, "sent before that could arrive");

        LoadSocket *phoenix = open_socket(scene, load, SHOP "/phoenix");
        client_sends(phoenix, 0, "[\"1\",\"1\",\"room\",\"phx_join\",{}]");
        client_sends(phoenix, 10, "[\"1\",\"2\",\"room\",\"list\",{}]");
        client_gets(phoenix, 40 + rtt, "[\"1\",\"1\",\"room\",\"phx_reply\",{}]");
    }
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    static const char *const expected[] = {"1=20 0=300", "0=50 1=60", "1=1 0+500", "-1+101", "0=40"};
    for (guint i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_new_string(describe(socket_at(archive, i)), expected[i]);
}

static void only_what_changes_between_loads_is_loose(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    for (int load = 0; load < SCENE_LOADS; load++) {
        LoadSocket *socket = open_socket(scene, load, FEED);
        client_sends(socket, 0, "{\"watch\":\"%s\"}", load % 2 ? "news" : "prices");
        client_sends(socket, 1, "{\"watch\":\"%s\"}", load % 2 ? "prices" : "news");
        client_sends(socket, 2, "{\"since\":%d,\"list\":\"all\"}", load);
        client_sends(socket, 3, "nonce %d", load);
        client_sends(socket, 4, "{\"type\":\"get\",\"id\":2}");
        client_gets(socket, 500, "{\"id\":2}");
    }
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    static const guint loose_counts[] = {0, 0, 1, 0, 0};
    for (guint i = 0; i < G_N_ELEMENTS(loose_counts); i++) {
        assert_int_equal(question(socket_at(archive, 0), i)->loose_fields->len, loose_counts[i]);
        assert_int_equal(question(socket_at(archive, 0), i)->by_order, i == 3);
    }
}

static void no_credential_and_no_client_text_is_stored(G_GNUC_UNUSED void **state)
{
    static char cookie[] = "c00kie9f8e7d6c5b4a3f2e1d";
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    for (int load = 0; load < SCENE_LOADS; load++) {
        g_ptr_array_add(scene->loads[load]->secrets, cookie);
        g_autofree char *url = g_strconcat(FEED "/", cookie, "?access_token=inquery123", NULL);
        LoadSocket *socket = open_socket(scene, load, url);
        socket->offered_protocols = g_strdup("bearer, subprotocol0123456789");
        socket->protocol = g_strdup("subprotocol0123456789");
        client_sends(socket, 0, "{\"diary\":\"dear reader\",\"password\":\"hunter2hunter2\"}");
        client_gets(socket, 500, "%s hunter2hunter2 subprotocol0123456789", cookie);
    }
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    const Socket *socket = socket_at(archive, 0);
    g_autofree char *json = scratch_read("out/archive.json");
    g_autofree char *body = scene_read_body(archive, socket->body);
    const char *const secrets[] = {cookie, "inquery123", "subprotocol01", "dear reader", "diary", "hunter2"};
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        assert_true(!strstr(json, secrets[i]) && !strstr(body, secrets[i]));
    assert_int_equal(strlen(body), strlen(cookie) + strlen(" hunter2hunter2 subprotocol0123456789"));
    assert_int_equal(socket->protocol_index, 1);
    assert_string_equal(question(socket, 0)->hash, question(socket, 0)->key);
}

static void what_the_body_run_lacks_is_a_gap(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    open_socket(scene, 0, SHOP "/rare");
    for (int load = 0; load < SCENE_LOADS; load++) {
        bool is_run = load != SCENE_BODIES;
        open_socket(scene, load, SHOP "/refused")->status = is_run ? 403 : 0;
        open_socket(scene, load, SHOP "/failed")->status = is_run ? SOCKET_OPENED : 0;
        LoadSocket *silent = open_socket(scene, load, SHOP "/silent");
        if (is_run) {
            client_gets(silent, 5, "hello");
            open_socket(scene, load, SHOP "/absent");
        }
    }
    LoadSocket *flood = open_socket(scene, SCENE_BODIES, SHOP "/flood");
    flood->kept_bytes = SOCKET_MOST_BYTES;
    client_gets(flood, 5, "one more");
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_new_string(scene_gaps(archive), SHOP "/failed " SHOP "/absent " SHOP "/silent " SHOP "/flood");
    assert_int_equal(socket_at(archive, 0)->status, 403);
    assert_int_equal(socket_at(archive, 1)->status, 0);
}

static void compressed_sizes_come_from_the_timing_runs(G_GNUC_UNUSED void **state)
{
    g_autoptr(Scene) scene = scene_new(SHOP "/", "page");
    for (int load = 0; load < SCENE_LOADS; load++) {
        LoadSocket *socket = open_socket(scene, load, FEED);
        socket->compressed = true;
        client_gets(socket, 5, "%01000d", load);
        g_array_index(socket->received, LoadMessage, 0).wire_bytes = socket->framed ? 40 : 0;
    }
    g_autoptr(Archive) archive = scene_record(scene, NULL);
    assert_true(socket_at(archive, 0)->compressed);
    assert_int_equal(((ServerMessage *)socket_at(archive, 0)->server_messages->pdata[0])->wire_bytes, 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(delays_are_medians_without_the_round_trip),
        scratch_test(each_message_is_tied_to_its_cause),
        scratch_test(only_what_changes_between_loads_is_loose),
        scratch_test(no_credential_and_no_client_text_is_stored),
        scratch_test(what_the_body_run_lacks_is_a_gap),
        scratch_test(compressed_sizes_come_from_the_timing_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
