/* When a load ends, on a virtual clock. Each page has painted and fired its load event at time 0. */
#include "browser/settle.h"
#include "check.h"

enum { QUIET_MS = 600, STEP_MS = 100, NEVER_MS = 90000 };

typedef struct {
    const char *name, *type;
    int answer_ms, end_ms; /* after its start; 0 for never */
    int every_ms;          /* it is sent again at this interval, with a new number in its URL */
    bool new_names;        /* and new letters */
    bool trickles, sized, is_gate;
    int settled_ms;
} Row;

static const Row rows[] = {
    {"a slow call", "Fetch", .answer_ms = 4000, .end_ms = 4100, .settled_ms = 4700},
    {"a long poll", "XHR", .settled_ms = 10100},
    {"an unread fetch", "Fetch", .answer_ms = 500, .settled_ms = 10600},
    {"a slow gate", "Fetch", .answer_ms = 20000, .end_ms = 20100, .is_gate = true, .settled_ms = 20700},
    {"a beacon", "Ping", .settled_ms = 600},
    {"a video", "Media", .answer_ms = 100, .trickles = true, .settled_ms = 700},
    {"a large script, of which Chrome says nothing", "Script", .answer_ms = 100, .end_ms = 50000, .settled_ms = 50600},
    {"a large download", "Fetch", .answer_ms = 100, .end_ms = 50000, .trickles = true, .sized = true,
     .settled_ms = 50600},
    {"an endless download", "Fetch", .answer_ms = 100, .trickles = true, .settled_ms = 30100},
    {"a poll", "Fetch", .answer_ms = 100, .end_ms = 200, .every_ms = 500, .settled_ms = 5800},
    {"ever new requests", "Image", .answer_ms = 100, .end_ms = 200, .every_ms = 500, .new_names = true,
     .settled_ms = 30800},
};

static void tell(Settle *settle, const char *method, json_t *params, int now_ms)
{
    settle_note_event(settle, &(DevtoolsEvent){"session", method, params}, now_ms);
    json_decref(params);
}

static Settle *loaded_page(const char *gate)
{
    Settle *settle = settle_new("main", QUIET_MS, gate);
    tell(settle, "Page.frameNavigated", json_pack("{s{ss}}", "frame", "id", "main"), 0);
    tell(settle, "Page.loadEventFired", json_object(), 0);
    settle_note_lcp(settle, 0);
    return settle;
}

static void play(Settle *settle, const Row *row, int now_ms)
{
    int round = row->every_ms ? now_ms / row->every_ms : 0, age_ms = now_ms - round * row->every_ms;
    g_autofree char *letters = g_strnfill(row->new_names ? (gsize)round : 0, 'x');
    g_autofree char *url = g_strdup_printf("https://site.test/api%s?t=%d", letters, round);
    json_t *headers = row->sized ? json_pack("{ss}", "Content-Length", "9") : json_object();
    json_t *params = json_pack("{ss ss s{ss} s{so}}", "requestId", url, "type", row->type, "request", "url", url,
                               "response", "headers", headers);
    const char *method = age_ms == 0                ? "Network.requestWillBeSent"
                         : age_ms == row->answer_ms ? "Network.responseReceived"
                         : age_ms == row->end_ms    ? "Network.loadingFinished"
                         : row->trickles            ? "Network.dataReceived"
                                                    : "Other.event";
    tell(settle, method, params, now_ms);
}

static void each_kind_of_request_holds_for_its_time(G_GNUC_UNUSED void **state)
{
    for (const Row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
        g_autoptr(Settle) settle = loaded_page(row->is_gate ? "/api" : NULL);
        int now_ms = 0;
        for (; now_ms < NEVER_MS; now_ms += STEP_MS) {
            play(settle, row, now_ms);
            if (settle_is_done(settle, now_ms))
                break;
        }
        if (now_ms != row->settled_ms)
            fail_msg("%s: settled at %d ms, not %d", row->name, now_ms, row->settled_ms);
    }
}

/* Times are from its opening, at 0; each 0 stands for never. */
static const struct {
    const char *name;
    bool is_socket;
    int message_ms, every_ms; /* the server's first message, and the interval of the later ones */
    int ask_every_ms, answer_ms;
    int settled_ms;
} channels[] = {
    {"a silent event stream", .settled_ms = 10100},
    {"a late first event", .message_ms = 8000, .settled_ms = 11100},
    {"a greeting, which more may follow", .message_ms = 100, .settled_ms = 3200},
    {"a ticker", .message_ms = 100, .every_ms = 200, .settled_ms = 5700},
    {"a silent socket", true, .settled_ms = 10100},
    {"a socket's ticker", true, .message_ms = 100, .every_ms = 200, .settled_ms = 5700},
    {"a slow answer", true, .message_ms = 100, .ask_every_ms = 60000, .answer_ms = 7000, .settled_ms = 10300},
    {"heartbeats", true, .message_ms = 100, .ask_every_ms = 500, .answer_ms = 100, .settled_ms = 5900},
    {"heartbeats that get no answer", true, .message_ms = 100, .ask_every_ms = 500, .settled_ms = 10300},
};

static void tell_of_channel(Settle *settle, const char *method, int now_ms)
{
    g_autofree char *text = g_strdup_printf("ping %d", now_ms);
    tell(settle, method,
         json_pack("{ss ss ss s{ss} s{ss ss}}", "requestId", "1", "type", "EventSource", "url", "wss://site.test/",
                   "request", "url", "https://site.test/", "response", "mimeType", "text/event-stream", "payloadData",
                   text),
         now_ms);
}

static bool is_due(int now_ms, int first_ms, int every_ms)
{
    return first_ms && (every_ms ? now_ms >= first_ms && (now_ms - first_ms) % every_ms == 0 : now_ms == first_ms);
}

static void sockets_and_event_streams_hold_while_news_is_due(G_GNUC_UNUSED void **state)
{
    enum { ASK_MS = 200 };
    for (size_t i = 0; i < G_N_ELEMENTS(channels); i++) {
        g_autoptr(Settle) settle = loaded_page(NULL);
        bool is_socket = channels[i].is_socket;
        tell_of_channel(settle, is_socket ? "Network.webSocketCreated" : "Network.requestWillBeSent", 0);
        tell_of_channel(settle, is_socket ? "Network.webSocketHandshakeResponseReceived" : "Network.responseReceived",
                        0);
        int now_ms = 0, every_ms = channels[i].ask_every_ms, answer_ms = channels[i].answer_ms;
        for (; now_ms < NEVER_MS; now_ms += STEP_MS) {
            if (is_due(now_ms, every_ms ? ASK_MS : 0, every_ms))
                tell_of_channel(settle, "Network.webSocketFrameSent", now_ms);
            if (is_due(now_ms, channels[i].message_ms, channels[i].every_ms) ||
                is_due(now_ms, answer_ms ? ASK_MS + answer_ms : 0, every_ms))
                tell_of_channel(settle,
                                is_socket ? "Network.webSocketFrameReceived" : "Network.eventSourceMessageReceived",
                                now_ms);
            if (settle_is_done(settle, now_ms))
                break;
        }
        if (now_ms != channels[i].settled_ms)
            fail_msg("%s: settled at %d ms, not %d", channels[i].name, now_ms, channels[i].settled_ms);
    }
}

static void only_an_endless_document_excuses_the_load_event(G_GNUC_UNUSED void **state)
{
    static const Row endless[] = {{"a document", "Document", .answer_ms = 100, .trickles = true, .settled_ms = 30100},
                                  {"an image", "Image", .answer_ms = 100, .trickles = true, .settled_ms = NEVER_MS}};
    for (size_t i = 0; i < G_N_ELEMENTS(endless); i++) {
        g_autoptr(Settle) settle = settle_new("main", QUIET_MS, NULL);
        tell(settle, "Page.frameNavigated", json_pack("{s{ss}}", "frame", "id", "main"), 0);
        settle_note_lcp(settle, 0);
        int now_ms = 0;
        for (; now_ms < NEVER_MS && !settle_is_done(settle, now_ms); now_ms += STEP_MS)
            play(settle, &endless[i], now_ms);
        assert_int_equal(now_ms, endless[i].settled_ms);
    }
}

static void a_main_thread_that_is_always_busy_stops_counting(G_GNUC_UNUSED void **state)
{
    g_autoptr(Settle) settle = loaded_page(NULL);
    int now_ms = 0;
    for (; now_ms < NEVER_MS && !settle_is_done(settle, now_ms); now_ms += STEP_MS)
        settle_note_busy(settle, now_ms - STEP_MS, now_ms);
    assert_int_equal(now_ms, SETTLE_PATIENCE_MS + STEP_MS + QUIET_MS);
}

static void a_gate_that_never_comes_is_given_up(G_GNUC_UNUSED void **state)
{
    g_autoptr(Settle) settle = loaded_page("/api");
    assert_false(settle_is_done(settle, SETTLE_PATIENCE_MS - 1));
    assert_true(settle_is_done(settle, SETTLE_PATIENCE_MS) && settle_awaits_gate(settle));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_request_holds_for_its_time),
        cmocka_unit_test(sockets_and_event_streams_hold_while_news_is_due),
        cmocka_unit_test(only_an_endless_document_excuses_the_load_event),
        cmocka_unit_test(a_main_thread_that_is_always_busy_stops_counting),
        cmocka_unit_test(a_gate_that_never_comes_is_given_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
