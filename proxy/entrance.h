/* How a connection comes to its route. A client's first bytes are one of:
 *
 *   a ClientHello                    the route of its server name
 *   GET /path, with a Host           the route of that host
 *   GET http://host/path             the same, but for this request alone: the next may be for another host
 *   CONNECT host:port                answered at once and off the link; then one of the first two
 *
 * So a request costs the same with a proxy as without. It does no I/O. */
#pragma once

#include "proxy/route.h"
#include "proxy/tls.h"

typedef struct Entrance Entrance;

/* `in` and `out` are as for tls_new. What is added to `direct` must reach the client without crossing the link. All
 * must outlive the entrance. */
Entrance *entrance_new(TlsServer *server, struct evbuffer *in, struct evbuffer *out, struct evbuffer *direct,
                       int64_t now_ns);
void entrance_free(Entrance *entrance);

/* `bytes` were just added to `in`, where all but a CONNECT stay for their protocol. Done once the host is known. */
TlsStep entrance_read(Entrance *entrance, const uint8_t *bytes, size_t length, int64_t now_ns);

/* The rest is for when that is done. This opens the route, once, as routes_open does. The caller closes its flow. */
Route entrance_route(Entrance *entrance, Routes *routes, int64_t now_ns, const FlowEvents *events, void *owner);

/* How much was read that has yet to be charged to the route. */
uint64_t entrance_hello_bytes(const Entrance *entrance);

/* NULL for plain HTTP. The entrance owns it. */
Tls *entrance_tls(const Entrance *entrance);

/* The host and port of the CONNECT; NULL if there was none. The entrance owns it. */
const char *entrance_tunnel(const Entrance *entrance);

/* Whether it is plain HTTP from a client that does not take us for a proxy. */
bool entrance_is_bare(const Entrance *entrance);

/* Whether the route is for one request alone. If so, entrance_reopen takes it over, to give it again for a later
 * request to its origin, and goes back to reading. */
bool entrance_is_shared(const Entrance *entrance);
void entrance_reopen(Entrance *entrance, const Route *route);
