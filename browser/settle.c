#include "browser/settle.h"

#include "base/log.h"
#include "base/url.h"

#include <math.h>
#include <string.h>

typedef struct {
    char *url, *loader, *session;
    char *likeness; /* the same for each round of a poll */
    double start_ms, alive_ms;
    bool is_repeat, is_gate, is_page, answered;
    bool is_sized;   /* it has a known end, however far off */
    bool is_batched; /* Chrome says nothing of it between its headers and its end */
    bool is_call, is_document;
    bool is_channel; /* a socket or an event stream: it is meant to go on */
    bool awaits;     /* a channel's first message or an answer is due, since `alive_ms` */
    guint *tally;    /* of open documents, if it is one of them */
    bool is_parsed;  /* an EventSource, whose comments are no messages */
} Pending;

struct Settle {
    const char *main_frame, *gate;
    double settle_ms;
    GHashTable *pending; /* request id: Pending */
    GHashTable *ended;   /* likenesses */
    bool committed, loaded, painted, gate_ended;
    guint open_documents; /* the pending ones that have begun to come, and have no known end */
    double active_ms, progress_ms, stable_ms;
    double refresh_ms; /* when a meta refresh is due */
};

static void pending_free(void *data)
{
    Pending *request = data;
    if (request->tally)
        --*request->tally;
    g_free(request->url);
    g_free(request->loader);
    g_free(request->session);
    g_free(request->likeness);
    g_free(request);
}

Settle *settle_new(const char *main_frame, double settle_ms, const char *gate)
{
    Settle *settle = g_new0(Settle, 1);
    settle->main_frame = main_frame;
    settle->gate = gate;
    settle->settle_ms = settle_ms;
    settle->pending = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, pending_free);
    settle->ended = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return settle;
}

void settle_free(Settle *settle)
{
    g_hash_table_unref(settle->pending);
    g_hash_table_unref(settle->ended);
    g_free(settle);
}

/* Whoever asks for a longer quiet is also prepared to wait that long for a slow request. */
static double patience_ms(const Settle *settle)
{
    return fmax(SETTLE_PATIENCE_MS, settle->settle_ms);
}

/* A document that streams without end keeps the load event from coming. */
static bool is_up(const Settle *settle)
{
    return settle->loaded || (settle->painted && settle->open_documents);
}

static bool is_stable(const Settle *settle, double at_ms)
{
    return is_up(settle) && at_ms > settle->stable_ms + fmax(SETTLE_STABLE_MS, settle->settle_ms);
}

static bool repeats_count(const Settle *settle, double at_ms)
{
    return !is_up(settle) || at_ms <= settle->progress_ms + SETTLE_REPEATS_MS;
}

static void note_milestone(Settle *settle, double now_ms)
{
    settle->active_ms = settle->progress_ms = settle->stable_ms = now_ms;
}

void settle_note_lcp(Settle *settle, double now_ms)
{
    settle->painted = true;
    note_milestone(settle, now_ms);
}

void settle_disregard_lcp(Settle *settle)
{
    settle->painted = false;
}

void settle_note_busy(Settle *settle, double from_ms, double to_ms)
{
    if (from_ms <= settle->progress_ms + patience_ms(settle))
        settle->active_ms = fmax(settle->active_ms, to_ms);
}

/* Rounds of a poll differ in counters and timestamps; calls to one endpoint for different things differ in words. */
static char *likeness_of(const char *url, const char *body)
{
    g_autofree char *text = g_strconcat(url, " ", body, NULL);
    size_t kept = 0;
    for (const char *at = text; *at; at++)
        if (!g_ascii_isdigit(*at))
            text[kept++] = *at;
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, text, (gssize)kept);
}

static Pending *pending_new(const Settle *settle, const DevtoolsEvent *event, const json_t *sent, double now_ms)
{
    Pending *request = g_new0(Pending, 1);
    request->url = g_strdup(message_text(sent, "url"));
    request->loader = g_strdup(message_text(event->params, "loaderId"));
    request->session = g_strdup(event->session);
    request->likeness = likeness_of(request->url, message_text(sent, "postData"));
    request->start_ms = request->alive_ms = now_ms;
    request->is_repeat = g_hash_table_contains(settle->ended, request->likeness);
    return request;
}

static bool is_news(const Settle *settle, bool is_repeat, double now_ms)
{
    return !is_stable(settle, now_ms) && (!is_repeat || repeats_count(settle, now_ms));
}

static void on_request(Settle *settle, const DevtoolsEvent *event, double now_ms)
{
    const json_t *params = event->params, *sent = json_object_get(params, "request");
    const char *id = message_text(params, "requestId"), *url = message_text(sent, "url");
    g_autoptr(GUri) uri = url_parse(url);
    if (!uri)
        return;
    Pending *request = pending_new(settle, event, sent, now_ms);
    request->is_call = message_says(params, "type", "Fetch") || message_says(params, "type", "XHR");
    request->is_parsed = message_says(params, "type", "EventSource");
    request->is_document = message_says(params, "type", "Document");
    request->is_page = request->is_document && message_says(params, "frameId", settle->main_frame);
    const Pending *earlier_hop = g_hash_table_lookup(settle->pending, id);
    request->is_gate = (earlier_hop && earlier_hop->is_gate) ||
                       (settle_awaits_gate(settle) && strstr(url, settle->gate) && request->is_call);

    bool counts = earlier_hop || request->is_gate || request->is_page || is_news(settle, request->is_repeat, now_ms);
    if (counts)
        settle->active_ms = now_ms;
    bool is_beacon = message_says(params, "type", "Ping") || message_says(params, "type", "CSPViolationReport");
    if (is_beacon)
        g_hash_table_add(settle->ended, g_strdup(request->likeness));
    if (counts && !is_beacon)
        g_hash_table_insert(settle->pending, g_strdup(id), request);
    else
        pending_free(request);
}

static void end_request(Settle *settle, const char *id, Pending *request, double now_ms)
{
    settle->active_ms = now_ms;
    if (!request->is_repeat || request->is_gate)
        settle->progress_ms = now_ms;
    settle->gate_ended |= request->is_gate;
    g_hash_table_add(settle->ended, g_steal_pointer(&request->likeness));
    g_hash_table_remove(settle->pending, id);
}

static void open_channel(Settle *settle, Pending *channel, double now_ms)
{
    channel->is_channel = channel->awaits = true;
    channel->alive_ms = now_ms;
    settle->gate_ended |= channel->is_gate;
    g_hash_table_add(settle->ended, g_strdup(channel->likeness));
}

static void on_socket(Settle *settle, const DevtoolsEvent *event, double now_ms)
{
    Pending *socket = pending_new(settle, event, event->params, now_ms);
    if (!is_news(settle, socket->is_repeat, now_ms)) {
        pending_free(socket);
        return;
    }
    open_channel(settle, socket, now_ms);
    g_hash_table_insert(settle->pending, g_strdup(message_text(event->params, "requestId")), socket);
}

static void on_message_sent(Settle *settle, Pending *socket, const json_t *frame, double now_ms)
{
    const char *text = message_text(frame, "payloadData");
    /* Base64 turns a counter into letters, so binary messages are alike if their sizes are. */
    g_autofree char *outline = json_number_at(frame, "opcode", 1) == 1 ? NULL : g_strnfill(strlen(text), '.');
    bool is_repeat = !g_hash_table_add(settle->ended, likeness_of(socket->url, outline ? outline : text));
    if (!is_news(settle, is_repeat, now_ms) || (is_repeat && socket->awaits))
        return;
    socket->is_repeat = is_repeat;
    socket->awaits = true;
    socket->alive_ms = now_ms;
}

static void on_message(Settle *settle, Pending *channel, double now_ms)
{
    if (channel->awaits && !channel->is_repeat && !is_stable(settle, now_ms))
        settle->progress_ms = now_ms;
    if (channel->awaits || repeats_count(settle, now_ms))
        settle->active_ms = channel->alive_ms = now_ms;
    channel->awaits = false;
}

static void on_channel_news(Settle *settle, const DevtoolsEvent *event, Pending *channel, double now_ms)
{
    if (devtools_event_is(event, "Network.webSocketFrameSent"))
        on_message_sent(settle, channel, json_object_get(event->params, "response"), now_ms);
    else if (devtools_event_is(event, "Network.webSocketFrameReceived") ||
             devtools_event_is(event,
                               channel->is_parsed ? "Network.eventSourceMessageReceived" : "Network.dataReceived"))
        on_message(settle, channel, now_ms);
}

/* Whether there is nothing more to wait for: the body is empty, or is meant to go on. */
static bool ends_with_headers(const json_t *params)
{
    const json_t *response = json_object_get(params, "response");
    return message_says(params, "type", "Media") || message_says(response, "mimeType", "multipart/x-mixed-replace") ||
           json_number_at(response, "status", 0) == 204 ||
           g_strcmp0(message_header(json_object_get(response, "headers"), "content-length"), "0") == 0;
}

static void on_request_news(Settle *settle, const DevtoolsEvent *event, Pending *request, double now_ms)
{
    const json_t *params = event->params;
    bool is_response = devtools_event_is(event, "Network.responseReceived");
    if (devtools_event_is(event, "Network.loadingFinished") || devtools_event_is(event, "Network.loadingFailed") ||
        devtools_event_is(event, "Network.webSocketClosed") || (is_response && ends_with_headers(params))) {
        end_request(settle, message_text(params, "requestId"), request, now_ms);
    } else if (request->is_channel) {
        on_channel_news(settle, event, request, now_ms);
    } else if (is_response && message_says(json_object_get(params, "response"), "mimeType", "text/event-stream")) {
        open_channel(settle, request, now_ms);
    } else if (is_response) {
        const json_t *headers = json_object_get(json_object_get(params, "response"), "headers");
        request->answered = true;
        request->alive_ms = now_ms;
        request->is_batched = message_says(params, "type", "Script");
        request->is_sized = message_header(headers, "content-length") != NULL;
        if (request->is_document && !request->is_sized && !request->tally)
            ++*(request->tally = &settle->open_documents);
    } else if (devtools_event_is(event, "Network.dataReceived")) {
        request->alive_ms = now_ms;
    }
}

static gboolean is_of_other_loader(G_GNUC_UNUSED void *id, void *request, void *loader)
{
    return !g_str_equal(((Pending *)request)->loader, loader);
}

static gboolean is_of_session(G_GNUC_UNUSED void *id, void *request, void *session)
{
    return g_str_equal(((Pending *)request)->session, session);
}

/* The requests of a document or worker that is gone never report their end. */
static void on_page_event(Settle *settle, const DevtoolsEvent *event, double now_ms)
{
    const json_t *params = event->params, *frame = json_object_get(params, "frame");
    bool of_main_frame = message_says(params, "frameId", settle->main_frame);
    if (devtools_event_is(event, "Page.frameNavigated") && message_says(frame, "id", settle->main_frame)) {
        g_hash_table_foreach_remove(settle->pending, is_of_other_loader, (void *)message_text(frame, "loaderId"));
        g_hash_table_remove_all(settle->ended);
        settle->committed = true;
        settle->loaded = settle->painted = false;
        settle->refresh_ms = 0;
        note_milestone(settle, now_ms);
    } else if (devtools_event_is(event, "Target.detachedFromTarget")) {
        g_hash_table_foreach_remove(settle->pending, is_of_session, (void *)message_text(params, "sessionId"));
    } else if (devtools_event_is(event, "Page.frameScheduledNavigation") && of_main_frame) {
        double delay_ms = json_number_at(params, "delay", 0) * 1000;
        if (delay_ms <= SETTLE_REPEATS_MS)
            settle->refresh_ms = now_ms + delay_ms;
    } else if (settle->committed && !settle->loaded &&
               (devtools_event_is(event, "Page.loadEventFired") ||
                (devtools_event_is(event, "Page.frameStoppedLoading") && of_main_frame))) {
        settle->loaded = true;
        note_milestone(settle, now_ms);
    }
}

void settle_note_event(Settle *settle, const DevtoolsEvent *event, double now_ms)
{
    Pending *request = g_hash_table_lookup(settle->pending, message_text(event->params, "requestId"));
    if (devtools_event_is(event, "Network.requestWillBeSent")) {
        on_request(settle, event, now_ms);
    } else if (request) {
        on_request_news(settle, event, request, now_ms);
    } else if (devtools_event_is(event, "Network.webSocketCreated")) {
        on_socket(settle, event, now_ms);
    } else {
        on_page_event(settle, event, now_ms);
    }
}

static bool channel_holds(const Settle *settle, const Pending *channel, double now_ms)
{
    if (channel->awaits)
        return now_ms <= channel->alive_ms + patience_ms(settle) && !is_stable(settle, now_ms);
    return now_ms <= fmax(channel->alive_ms, settle->stable_ms) + SETTLE_LISTEN_MS && repeats_count(settle, now_ms);
}

static bool holds(const Settle *settle, const Pending *request, double now_ms)
{
    if (request->is_channel)
        return settle->loaded && channel_holds(settle, request, now_ms);
    /* Until the load event, any file may be the one that it waits for. */
    if (!settle->loaded)
        return !is_stable(settle, now_ms) ||
               !(request->tally || request->is_parsed || (request->is_call && !request->is_gate));
    if (request->is_batched || (!request->answered && (request->is_gate || request->is_page)))
        return true;
    if (now_ms > fmax(request->alive_ms, settle->progress_ms) + patience_ms(settle))
        return false;
    return request->is_sized || !is_stable(settle, now_ms);
}

/* The oldest request that holds the page. */
static const Pending *find_holder(const Settle *settle, double now_ms)
{
    const Pending *oldest = NULL;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, settle->pending);
    for (void *value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        const Pending *request = value;
        if (holds(settle, request, now_ms) && (!oldest || request->start_ms < oldest->start_ms))
            oldest = request;
    }
    return oldest;
}

bool settle_awaits_gate(const Settle *settle)
{
    return settle->gate && !settle->gate_ended;
}

bool settle_is_done(const Settle *settle, double now_ms)
{
    double quiet_ms = now_ms - fmax(settle->active_ms, settle->refresh_ms);
    double needed_ms = settle->painted && !settle_awaits_gate(settle) ? settle->settle_ms : patience_ms(settle);
    return is_up(settle) && quiet_ms >= needed_ms && !find_holder(settle, now_ms);
}

char *settle_explain(const Settle *settle, double now_ms)
{
    const Pending *holder = find_holder(settle, now_ms);
    if (holder) {
        g_autofree char *url = url_for_message(holder->url);
        url[MIN(strlen(url), 200)] = '\0';
        g_autofree char *printable = log_printable(url);
        return g_strdup_printf("%s is still loading; if the page can do without it, --block it", printable);
    }
    return g_strdup(!settle->loaded              ? "its load event has not fired; check it in a browser"
                    : !settle->painted           ? "it has no largest contentful paint; check it in a browser"
                    : settle_awaits_gate(settle) ? "no fetch or XHR has matched the gate; check --gate"
                                                 : "it is still busy; --block what keeps it so");
}
