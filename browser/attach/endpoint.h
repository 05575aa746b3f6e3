/* Where a running Chrome may listen, from what the user gave to --attach. It reads files, and opens no connection. */
#pragma once

#include "base/error.h"

#define ENDPOINT_CURE "in Chrome, turn on chrome://inspect/#remote-debugging"

typedef struct {
    char *host;
    int port;
    char *path; /* of its WebSocket; NULL if Chrome has to be asked */
    char *file; /* the DevToolsActivePort that named it, or NULL */
    gint64 written_s;
} Endpoint;

/* At least one Endpoint *, the most recently started first. `address` is as in BrowserOptions.attach. The caller owns
 * the array, which owns the endpoints. */
GPtrArray *endpoints_find(const char *address, GError **error);
