#include "browser/capture/traffic.h"

#include <math.h>

typedef struct {
    char *url, *loader, *session;
    double until_ms;
    double limit_ms; /* beyond which no sign of life holds the page */
    bool is_call, is_repeat;
} Flight;

struct Traffic {
    const char *main_frame;
    GHashTable *flights; /* request id: Flight */
    GHashTable *ended;   /* the likenesses of calls */
    double active_ms, news_ms;
};

static void flight_free(void *data)
{
    Flight *flight = data;
    g_free(flight->url);
    g_free(flight->loader);
    g_free(flight->session);
    g_free(flight);
}

Traffic *traffic_new(const char *main_frame)
{
    Traffic *traffic = g_new0(Traffic, 1);
    traffic->main_frame = main_frame;
    traffic->flights = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, flight_free);
    traffic->ended = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return traffic;
}

void traffic_free(Traffic *traffic)
{
    g_hash_table_unref(traffic->flights);
    g_hash_table_unref(traffic->ended);
    g_free(traffic);
}

/* The rounds of a poll differ in counters and timestamps. */
static char *likeness_of(const char *url)
{
    GString *text = g_string_new(NULL);
    for (const char *at = url; *at; at++)
        if (!g_ascii_isdigit(*at))
            g_string_append_c(text, *at);
    return g_string_free(text, false);
}

static void note_activity(Traffic *traffic, const Flight *flight, double now_ms)
{
    traffic->active_ms = now_ms;
    if (!flight->is_repeat)
        traffic->news_ms = now_ms;
}

static Flight *add_flight(Traffic *traffic, const DevtoolsEvent *event, const char *url, double until_ms)
{
    Flight *flight = g_new(Flight, 1);
    *flight = (Flight){.url = g_strdup(url),
                       .loader = g_strdup(message_text(event->params, "loaderId")),
                       .session = g_strdup(event->session),
                       .until_ms = until_ms,
                       .limit_ms = INFINITY};
    g_hash_table_insert(traffic->flights, g_strdup(message_text(event->params, "requestId")), flight);
    return flight;
}

static void on_request(Traffic *traffic, const DevtoolsEvent *event, double now_ms)
{
    const char *url = message_text(json_object_get(event->params, "request"), "url");
    const char *type = message_text(event->params, "type");
    bool is_file = g_strv_contains((const char *[]){"Document", "Script", "Stylesheet", "Font", "Image", NULL}, type);
    g_autofree char *likeness = likeness_of(url);
    bool is_repeat = !is_file && g_hash_table_contains(traffic->ended, likeness);
    if (!g_str_has_prefix(url, "http") || g_str_equal(type, "Ping") || g_str_equal(type, "CSPViolationReport") ||
        (is_repeat && now_ms > traffic->news_ms + TRAFFIC_REPEATS_MS))
        return;
    Flight *flight = add_flight(traffic, event, url, is_file ? INFINITY : now_ms + TRAFFIC_PATIENCE_MS);
    flight->is_call = !is_file;
    flight->is_repeat = is_repeat;
    note_activity(traffic, flight, now_ms);
}

static void on_news(Traffic *traffic, const DevtoolsEvent *event, Flight *flight, double now_ms)
{
    const json_t *params = event->params, *response = json_object_get(params, "response");
    bool is_response = devtools_event_is(event, "Network.responseReceived");
    if (devtools_event_is(event, "Network.loadingFinished") || devtools_event_is(event, "Network.loadingFailed") ||
        devtools_event_is(event, "Network.webSocketClosed") ||
        (is_response &&
         (message_says(params, "type", "Media") || message_says(response, "mimeType", "multipart/x-mixed-replace")))) {
        note_activity(traffic, flight, now_ms);
        if (flight->is_call)
            g_hash_table_add(traffic->ended, likeness_of(flight->url));
        g_hash_table_remove(traffic->flights, message_text(params, "requestId"));
        return;
    }
    if (is_response && flight->is_call)
        flight->limit_ms = now_ms + (message_says(response, "mimeType", "text/event-stream") ? TRAFFIC_REPEATS_MS
                                                                                             : TRAFFIC_PATIENCE_MS);
    if (isfinite(flight->limit_ms))
        flight->until_ms = fmin(now_ms + TRAFFIC_PAUSE_MS, flight->limit_ms);
}

static gboolean is_of_other_loader(G_GNUC_UNUSED void *id, void *flight, void *loader)
{
    return !g_str_equal(((Flight *)flight)->loader, loader);
}

static gboolean is_of_session(G_GNUC_UNUSED void *id, void *flight, void *session)
{
    return g_str_equal(((Flight *)flight)->session, session);
}

/* The requests of a document or worker that is gone never report their end. */
static void on_page_event(Traffic *traffic, const DevtoolsEvent *event, double now_ms)
{
    const json_t *params = event->params, *frame = json_object_get(params, "frame");
    double delay_ms = 1000 * json_number_at(params, "delay", 0);
    if (devtools_event_is(event, "Page.frameNavigated") && message_says(frame, "id", traffic->main_frame))
        g_hash_table_foreach_remove(traffic->flights, is_of_other_loader, (void *)message_text(frame, "loaderId"));
    else if (devtools_event_is(event, "Target.detachedFromTarget"))
        g_hash_table_foreach_remove(traffic->flights, is_of_session, (void *)message_text(params, "sessionId"));
    else if (devtools_event_is(event, "Page.frameScheduledNavigation") &&
             message_says(params, "frameId", traffic->main_frame) && message_says(params, "reason", "metaTagRefresh") &&
             delay_ms <= TRAFFIC_PATIENCE_MS)
        add_flight(traffic, event, message_text(params, "url"), now_ms + delay_ms + TRAFFIC_PAUSE_MS);
}

void traffic_note_event(Traffic *traffic, const DevtoolsEvent *event, double now_ms)
{
    const char *id = json_text_at(event->params, "requestId");
    Flight *flight = id ? g_hash_table_lookup(traffic->flights, id) : NULL;
    if (devtools_event_is(event, "Network.requestWillBeSent")) {
        on_request(traffic, event, now_ms);
    } else if (flight) {
        on_news(traffic, event, flight, now_ms);
    } else if (devtools_event_is(event, "Network.webSocketCreated")) {
        g_autofree char *likeness = likeness_of(message_text(event->params, "url"));
        if (!g_hash_table_add(traffic->ended, g_steal_pointer(&likeness)))
            return;
        flight = add_flight(traffic, event, message_text(event->params, "url"), now_ms + TRAFFIC_REPEATS_MS);
        flight->limit_ms = flight->until_ms;
    } else {
        on_page_event(traffic, event, now_ms);
    }
}

void traffic_note_scroll(Traffic *traffic, double now_ms)
{
    traffic->news_ms = now_ms;
}

const char *traffic_holder(const Traffic *traffic, double now_ms)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, traffic->flights);
    for (void *flight; g_hash_table_iter_next(&iterator, NULL, &flight);)
        if (now_ms < ((Flight *)flight)->until_ms)
            return ((Flight *)flight)->url;
    return NULL;
}

double traffic_active_ms(const Traffic *traffic)
{
    return traffic->active_ms;
}

double traffic_news_ms(const Traffic *traffic)
{
    return traffic->news_ms;
}
