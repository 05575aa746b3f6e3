/* A handshake on an idle link with each host whose round trip the timing runs do not show: its connection was already
 * open, or was made behind a download, or was only a WebSocket's. No request is sent. */
#pragma once

#include "browser/load.h"

enum { SURVEY_MOST_HOSTS = 16 };

/* `runs` (Load *) are the timing runs. NULL with no error if no host needs it. The log has a request with the method
 * CONNECT and no answer for each connection. */
WireLog *survey_run(Browser *browser, const LoadOptions *options, const GPtrArray *runs, GError **error);
