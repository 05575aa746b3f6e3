/* One client's socket, with the link between it and TLS. The link carries only counts; the bytes wait here.
 *
 *   socket --> travelling --(flow up)----> arrived --> TLS --> protocol
 *   socket <-- due <--------(flow down)--- sealed <--- TLS <-- protocol, a record whenever the flow has room
 *
 * A record falls due when its last byte has crossed the link: a browser can use no part of one. The first byte tells
 * TLS from plain HTTP, whose "records" are as short as two packets.
 *
 * A client that ends its input may still wait for its answers, or may be gone. Only a write tells which, so it gets
 * what is owed to it unless that takes long to begin. */
#pragma once

#include "proxy/protocol.h"
#include "proxy/route.h"
#include "proxy/tls.h"

#include <event2/event.h>

/* What the connections of one server share. */
typedef struct {
    struct event_base *events;
    TlsServer *tls;
    Routes *routes;
    GQueue open;    /* Connection */
    GQueue stirred; /* those with bytes due, or to be closed */
    void (*answer)(void *server, const SiteRequest *request, SiteResponse *response);
    Conversation *(*converse)(void *server, const SiteRequest *request);
    int64_t (*begin_turn)(void *server); /* brings the link up to now, and returns the time */
    void (*end_turn)(void *server);      /* calls connections_flush, and sets the timer */
    void *server;
} Connections;

/* Takes over the socket. */
void connections_accept(Connections *connections, int socket, int64_t now_ns);

/* Writes what is due and closes what is over. Returns whether anything was due. */
bool connections_flush(Connections *connections);

void connections_close_all(Connections *connections);
