/* The connections of one server, and the limits that they share. A new client is never turned away: at a limit, the
 * connection that has been idle longest is closed. */
#pragma once

#include "proxy/meter.h"
#include "proxy/protocol.h"
#include "proxy/route.h"
#include "proxy/tls.h"

#include <event2/event.h>

/* How a request came, beyond what a Site needs to know. */
typedef struct {
    Prompt prompt;
    bool is_bare; /* over plain HTTP, and not as to a proxy */
} Approach;

typedef struct {
    struct event_base *events;
    TlsServer *tls;
    Routes *routes;
    Meter *meter; /* may be NULL */
    guint most_open;
    GQueue open;       /* Connection, the longest idle first */
    GQueue stirred;    /* those with bytes due, or to be closed */
    size_t held_bytes; /* by all of them, as of the last flush */
    void (*answer)(void *server, const SiteRequest *request, const Approach *approach, SiteResponse *response);
    Conversation *(*converse)(void *server, const SiteRequest *request);
    int64_t (*begin_turn)(void *server); /* brings the link up to now, and returns the time */
    void (*end_turn)(void *server);      /* calls connections_flush, and sets the timer */
    void *server;
} Connections;

/* LIMIT_CONNECTIONS, or fewer if the process would then have no descriptor left to open a file. */
guint connections_most_possible(void);

/* Takes over the socket. */
void connections_accept(Connections *connections, int socket, int64_t now_ns);

/* Writes what is due and closes what is over. Returns whether anything was due. */
bool connections_flush(Connections *connections, int64_t now_ns);

/* Closes the longest idle. False if there is none. */
bool connections_evict(Connections *connections);

/* Closes those whose client has left a handshake or a request unfinished for LIMIT_STALL_S. */
void connections_close_stalled(Connections *connections, int64_t now_ns);

void connections_close_all(Connections *connections);
