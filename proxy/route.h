/* The way to each host during one load: the link that all share, and what a connection to a host costs. */
#pragma once

#include "proxy/conditions.h"
#include "shaper/link.h"
#include "shaper/scheduler.h"

typedef struct Routes Routes;

typedef struct {
    Flow *flow;          /* NULL if unthrottled */
    bool free_handshake; /* the recorded load found this connection open */
    uint64_t handshake_bytes;
    guint greeting_segments;
    Order order;
    uint32_t max_streams;
    bool closes; /* after each HTTP/1.1 response */
} Route;

/* `conditions` are resolved. Both they and `network` must outlive the routes. */
Routes *routes_new(const Network *network, const Conditions *conditions, uint64_t seed);
void routes_free(Routes *routes);

/* NULL until the first connection, whose start is the start of a link trace, and always if unthrottled. */
Link *routes_link(const Routes *routes);

typedef struct {
    const char *host;
    int64_t since_ns; /* when the browser connected, which may be long before it says to whom */
    bool is_plain;    /* without TLS */
    bool is_socket;   /* for a WebSocket, which never finds a connection open */
    bool omits_tls;   /* the client leaves the handshake to its proxy, so the route has to charge for one */
} Call;

/* Opens a connection. The first one to each host pays for the lookup of its name. */
Route routes_open(Routes *routes, const Call *call, int64_t now_ns, const FlowEvents *events, void *owner);
