/* A recorded WebSocket. It owns all that it points to. */
#pragma once

#include "archives/archive.h"

typedef struct {
    char *url; /* with http or https for ws or wss, after request_scrub_url */
} Socket;

void socket_free(Socket *socket);
