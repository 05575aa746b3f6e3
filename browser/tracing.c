#include "browser/tracing.h"

enum { BUFFER_KB = 200 * 1024, STEP_MS = 10 };

typedef struct {
    TracingListener *listener;
    void *data;
    double heard_ms;
    bool complete, lost_data;
} Collection;

bool tracing_start(Devtools *devtools, const char *session, const char *category, GError **error)
{
    json_t *params =
        json_pack("{s{s[s] s[s] si} ss}", "traceConfig", "includedCategories", category, "excludedCategories", "*",
                  "traceBufferSizeInKb", BUFFER_KB, "transferMode", "ReportEvents");
    if (devtools_run(devtools, session, "Tracing.start", params, error))
        return true;
    devtools_abandon(devtools);
    return false;
}

static void on_event(void *data, const DevtoolsEvent *event)
{
    Collection *collection = data;
    if (devtools_event_is(event, "Tracing.dataCollected")) {
        collection->listener(collection->data, json_object_get(event->params, "value"));
        collection->heard_ms = devtools_now_ms();
    } else if (devtools_event_is(event, "Tracing.tracingComplete")) {
        collection->complete = true;
        collection->lost_data = message_flag(event->params, "dataLossOccurred");
    }
}

bool tracing_end(Devtools *devtools, const char *session, TracingListener *listener, void *data, const char *what,
                 GError **error)
{
    Collection collection = {.listener = listener, .data = data};
    devtools_listen(devtools, on_event, &collection);
    bool heard = devtools_run(devtools, session, "Tracing.end", NULL, error);
    collection.heard_ms = devtools_now_ms();
    while (heard && !collection.complete && devtools_now_ms() - collection.heard_ms < DEVTOOLS_TIMEOUT_MS)
        heard = devtools_wait(devtools, STEP_MS, error);
    devtools_unlisten(devtools, &collection);
    if (!collection.complete)
        devtools_abandon(devtools);
    bool whole = collection.complete && !collection.lost_data;
    if (heard && !whole)
        g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "Chrome lost part of its %s", what);
    return heard && whole;
}
