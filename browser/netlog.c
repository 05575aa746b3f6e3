#include "browser/netlog.h"

enum { BUFFER_KB = 200 * 1024, STEP_MS = 10 };

struct Netlog {
    Devtools *devtools;
    WireReader *reader; /* NULL once finished */
    FrameLog *frames;
    double heard_ms;
    bool complete, lost_data;
};

static void on_event(void *data, const DevtoolsEvent *event)
{
    Netlog *netlog = data;
    if (devtools_event_is(event, "Tracing.dataCollected")) {
        wire_reader_add(netlog->reader, json_object_get(event->params, "value"));
        frame_log_add(netlog->frames, json_object_get(event->params, "value"));
        netlog->heard_ms = devtools_now_ms();
    } else if (devtools_event_is(event, "Tracing.tracingComplete")) {
        netlog->complete = true;
        netlog->lost_data = message_flag(event->params, "dataLossOccurred");
    }
}

Netlog *netlog_start(Devtools *devtools, GError **error)
{
    json_t *params =
        json_pack("{s{s[s] s[s] si} ss}", "traceConfig", "includedCategories", "netlog", "excludedCategories", "*",
                  "traceBufferSizeInKb", BUFFER_KB, "transferMode", "ReportEvents");
    if (!devtools_run(devtools, NULL, "Tracing.start", params, error)) {
        devtools_abandon(devtools);
        return NULL;
    }
    Netlog *netlog = g_new0(Netlog, 1);
    netlog->devtools = devtools;
    netlog->reader = wire_reader_new();
    netlog->frames = frame_log_new();
    return netlog;
}

static bool collect(Netlog *netlog, GError **error)
{
    if (!devtools_run(netlog->devtools, NULL, "Tracing.end", NULL, error))
        return false;
    netlog->heard_ms = devtools_now_ms();
    while (!netlog->complete && devtools_now_ms() - netlog->heard_ms < DEVTOOLS_TIMEOUT_MS)
        if (!devtools_wait(netlog->devtools, STEP_MS, error))
            return false;
    if (netlog->complete && !netlog->lost_data)
        return true;
    g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "Chrome lost part of its network log");
    return false;
}

WireLog *netlog_finish(Netlog *netlog, GError **error)
{
    devtools_listen(netlog->devtools, on_event, netlog);
    bool whole = collect(netlog, error);
    devtools_unlisten(netlog->devtools, netlog);
    if (!netlog->complete)
        devtools_abandon(netlog->devtools);
    g_autoptr(WireLog) log = wire_reader_finish(g_steal_pointer(&netlog->reader));
    return whole ? g_steal_pointer(&log) : NULL;
}

const FrameLog *netlog_frames(const Netlog *netlog)
{
    return netlog->frames;
}

void netlog_free(Netlog *netlog)
{
    WireLog *unwanted = netlog->reader ? netlog_finish(netlog, NULL) : NULL;
    g_clear_pointer(&unwanted, wire_log_free);
    frame_log_free(netlog->frames);
    g_free(netlog);
}
