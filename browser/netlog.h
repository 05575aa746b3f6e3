/* A trace of Chrome's network stack. One can run at a time. */
#pragma once

#include "browser/devtools.h"
#include "browser/frames.h"
#include "browser/wire.h"

typedef struct Netlog Netlog;

Netlog *netlog_start(Devtools *devtools, GError **error);

/* Ends the trace. The caller owns the log. A trace with a hole in it fails with ERROR_INVALID_LOAD. */
WireLog *netlog_finish(Netlog *netlog, GError **error);

/* What a finished trace saw of WebSockets. The netlog owns it. */
const FrameLog *netlog_frames(const Netlog *netlog);

/* Ends the trace, if need be, so that another can start. */
void netlog_free(Netlog *netlog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Netlog, netlog_free)
