#include "browser/netlog.h"

#include "browser/tracing.h"

struct Netlog {
    Devtools *devtools;
    WireReader *reader; /* NULL once finished */
    FrameLog *frames;
};

Netlog *netlog_start(Devtools *devtools, GError **error)
{
    if (!tracing_start(devtools, NULL, "netlog", error))
        return NULL;
    Netlog *netlog = g_new(Netlog, 1);
    *netlog = (Netlog){devtools, wire_reader_new(), frame_log_new()};
    return netlog;
}

static void add_events(void *data, const json_t *events)
{
    Netlog *netlog = data;
    wire_reader_add(netlog->reader, events);
    frame_log_add(netlog->frames, events);
}

WireLog *netlog_finish(Netlog *netlog, GError **error)
{
    bool whole = tracing_end(netlog->devtools, NULL, add_events, netlog, "network log", error);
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
