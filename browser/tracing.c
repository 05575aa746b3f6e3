#include "browser/tracing.h"

#include "browser/requests.h"

enum { BUFFER_KB = 200 * 1024, TIMELINE_BUFFER_KB = 500 * 1024, STEP_MS = 10, READ_BYTES = 1 << 20 };

/* Chrome turns the whole of a timeline into JSON before it says a word. */
enum { TIMELINE_SILENCE_MS = 10 * DEVTOOLS_TIMEOUT_MS };

static const char *const timeline_categories[] = {
    "blink.console",
    "blink.user_timing",
    "cppgc",
    "devtools.timeline",
    "disabled-by-default-devtools.target-rundown",
    "disabled-by-default-devtools.timeline",
    "disabled-by-default-devtools.timeline.frame",
    "disabled-by-default-devtools.timeline.stack",
    "disabled-by-default-devtools.v8-source-rundown",
    "disabled-by-default-v8.cpu_profiler",
    "disabled-by-default-v8.gc",
    "gpu",
    "latencyInfo",
    "loading",
    "navigation",
    "rail",
    "v8",
    "v8.execute",
};

typedef struct {
    TracingListener *listener; /* NULL for a timeline */
    void *data;
    double silence_ms, heard_ms;
    bool complete, lost_data;
    char *stream;
} Collection;

static void collection_clear(Collection *collection)
{
    g_free(collection->stream);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Collection, collection_clear)

/* Takes `categories`. */
static bool start(Devtools *devtools, const char *session, json_t *categories, int buffer_kb, const char *transfer,
                  GError **error)
{
    json_t *params = json_pack("{s{so s[s] si} ss}", "traceConfig", "includedCategories", categories,
                               "excludedCategories", "*", "traceBufferSizeInKb", buffer_kb, "transferMode", transfer);
    if (devtools_run(devtools, session, "Tracing.start", params, error))
        return true;
    devtools_abandon(devtools);
    return false;
}

bool tracing_start(Devtools *devtools, const char *session, const char *category, GError **error)
{
    return start(devtools, session, json_pack("[s]", category), BUFFER_KB, "ReportEvents", error);
}

bool tracing_start_timeline(Devtools *devtools, const char *session, GError **error)
{
    json_t *categories = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(timeline_categories); i++)
        json_array_append_new(categories, json_string(timeline_categories[i]));
    return start(devtools, session, categories, TIMELINE_BUFFER_KB, "ReturnAsStream", error);
}

static void on_event(void *data, const DevtoolsEvent *event)
{
    Collection *collection = data;
    if (collection->listener && devtools_event_is(event, "Tracing.dataCollected")) {
        collection->listener(collection->data, json_object_get(event->params, "value"));
        collection->heard_ms = devtools_now_ms();
    } else if (!collection->complete && devtools_event_is(event, "Tracing.tracingComplete")) {
        collection->complete = true;
        collection->lost_data = message_flag(event->params, "dataLossOccurred");
        collection->stream = g_strdup(json_text_at(event->params, "stream"));
    }
}

static bool collect(Devtools *devtools, const char *session, Collection *collection, GError **error)
{
    devtools_listen(devtools, on_event, collection);
    bool heard = devtools_run(devtools, session, "Tracing.end", NULL, error);
    collection->heard_ms = devtools_now_ms();
    while (heard && !collection->complete && devtools_now_ms() - collection->heard_ms < collection->silence_ms)
        heard = devtools_wait(devtools, STEP_MS, error);
    devtools_unlisten(devtools, collection);
    if (!collection->complete)
        devtools_abandon(devtools);
    return heard;
}

bool tracing_end(Devtools *devtools, const char *session, TracingListener *listener, void *data, const char *what,
                 GError **error)
{
    g_auto(Collection) collection = {.listener = listener, .data = data, .silence_ms = DEVTOOLS_TIMEOUT_MS};
    bool heard = collect(devtools, session, &collection, error);
    bool whole = collection.complete && !collection.lost_data;
    if (heard && !whole)
        g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "Chrome lost part of its %s", what);
    return heard && whole;
}

static bool drain(Devtools *devtools, const char *session, const char *stream, TracingSink *sink, void *data,
                  GError **error)
{
    for (bool ended = false; !ended;) {
        DevtoolsCommand command = {.session = session,
                                   .method = "IO.read",
                                   .params = json_pack("{ss si}", "handle", stream, "size", READ_BYTES)};
        g_autoptr(json_t) piece = devtools_call(devtools, command, error);
        if (!piece)
            return false;
        g_autoptr(GBytes) text = requests_decode(piece, "data");
        size_t length = g_bytes_get_size(text);
        if (length && !sink(data, g_bytes_get_data(text, NULL), length, error))
            return false;
        ended = message_flag(piece, "eof");
    }
    return true;
}

bool tracing_end_timeline(Devtools *devtools, const char *session, TracingSink *sink, void *data, GError **error)
{
    g_auto(Collection) collection = {.silence_ms = TIMELINE_SILENCE_MS};
    if (!collect(devtools, session, &collection, error))
        return false;
    if (!collection.stream)
        return error_set(error, "Chrome did not hand over its trace; trace a shorter phase");
    if (sink && collection.lost_data)
        g_set_error_literal(error, REPRISE_ERROR, ERROR_INVALID_LOAD,
                            "Chrome lost events of the trace, so its sums would be too small; trace a shorter phase");
    bool is_read = !sink || (!collection.lost_data && drain(devtools, session, collection.stream, sink, data, error));
    devtools_post(devtools, session, "IO.close", json_pack("{ss}", "handle", collection.stream));
    return is_read;
}
