#include "proxy/entrance.h"

#include "proxy/limits.h"
#include "proxy/opening.h"

enum { TLS_HANDSHAKE = 0x16 };

/* A connection that a proxy would keep open to an origin. */
typedef struct {
    char *origin;
    Route route;
} Parked;

struct Entrance {
    TlsServer *server;
    struct evbuffer *in, *out, *direct;
    Tls *tls;
    Opening *opening;     /* of plain HTTP, until it has its route */
    Opening *tunnel;      /* the CONNECT, or NULL */
    const char *far_host; /* that it names, or "" */
    Call call;
    uint64_t hello_bytes;
    char *origin;  /* of a request for a whole URL, while it has the route */
    GQueue parked; /* Parked *, the latest last */
};

Entrance *entrance_new(TlsServer *server, struct evbuffer *in, struct evbuffer *out, struct evbuffer *direct,
                       int64_t now_ns)
{
    Entrance entrance = {
        .server = server, .in = in, .out = out, .direct = direct, .far_host = "", .call.since_ns = now_ns};
    return g_memdup2(&entrance, sizeof entrance);
}

static void parked_free(void *data)
{
    Parked *parked = data;
    g_clear_pointer(&parked->route.flow, flow_close);
    g_free(parked->origin);
    g_free(parked);
}

void entrance_free(Entrance *entrance)
{
    g_queue_clear_full(&entrance->parked, parked_free);
    tls_free(entrance->tls);
    g_clear_pointer(&entrance->opening, opening_free);
    g_clear_pointer(&entrance->tunnel, opening_free);
    g_free(entrance->origin);
    g_free(entrance);
}

static TlsStep read_hello(Entrance *entrance, int64_t now_ns)
{
    Call *call = &entrance->call;
    /* A handshake cannot begin before its hello, but a plain connection may have been made ahead of need. */
    *call = (Call){.since_ns = now_ns};
    TlsStep step = entrance->tls ? tls_read_hello(entrance->tls, &call->host) : TLS_FAILED;
    call->is_socket = step == TLS_DONE && !tls_offers_http2(entrance->tls);
    return step;
}

static TlsStep read_call(Entrance *entrance, const uint8_t *bytes, size_t length, int64_t now_ns)
{
    if (!entrance->hello_bytes && bytes[0] != TLS_HANDSHAKE)
        entrance->opening = opening_new();
    else if (!entrance->hello_bytes)
        entrance->tls = tls_new(entrance->server, entrance->in, entrance->out, entrance->far_host);
    entrance->hello_bytes += length;
    if (entrance->hello_bytes > 2 * LIMIT_HEAD_BYTES) /* empty lines are part of no head */
        return TLS_FAILED;
    if (!entrance->opening)
        return read_hello(entrance, now_ns);
    return opening_read(entrance->opening, bytes, length, &entrance->call) ? TLS_DONE : TLS_WAITING;
}

static void enter_tunnel(Entrance *entrance, size_t early_bytes)
{
    static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";
    evbuffer_add(entrance->direct, established, sizeof established - 1);
    evbuffer_drain(entrance->in, evbuffer_get_length(entrance->in) - early_bytes);
    entrance->tunnel = g_steal_pointer(&entrance->opening);
    entrance->far_host = entrance->call.host;
    entrance->hello_bytes = 0;
}

TlsStep entrance_read(Entrance *entrance, const uint8_t *bytes, size_t length, int64_t now_ns)
{
    if (entrance->parked.length && !entrance->hello_bytes)
        entrance->call.since_ns = now_ns;
    TlsStep step = read_call(entrance, bytes, length, now_ns);
    const Opened *opened = step == TLS_DONE && entrance->opening ? opening_result(entrance->opening) : NULL;
    /* A second CONNECT is left to HTTP, which refuses it. */
    if (!opened || opened->kind != OPENING_TUNNEL || entrance->tunnel)
        return step;
    size_t used = opened->used_bytes;
    enter_tunnel(entrance, length - used);
    return used < length ? read_call(entrance, bytes + used, length - used, now_ns) : TLS_WAITING;
}

static bool unpark(Entrance *entrance, Route *route)
{
    for (GList *place = entrance->parked.tail; place; place = place->prev) {
        Parked *parked = place->data;
        if (g_str_equal(parked->origin, entrance->origin)) {
            *route = parked->route;
            parked->route.flow = NULL;
            parked_free(parked);
            g_queue_delete_link(&entrance->parked, place);
            return true;
        }
    }
    return false;
}

Route entrance_route(Entrance *entrance, Routes *routes, int64_t now_ns, const FlowEvents *events, void *owner)
{
    const Opened *opened = entrance->opening ? opening_result(entrance->opening) : NULL;
    if (opened && opened->kind == OPENING_ABSOLUTE && !entrance->tunnel)
        entrance->origin = g_strdup(opened->origin);
    if (!*entrance->call.host)
        entrance->call.host = entrance->far_host;
    Route route;
    if (!entrance->origin || entrance->call.is_socket || !unpark(entrance, &route))
        route = routes_open(routes, &entrance->call, now_ns, events, owner);
    g_clear_pointer(&entrance->opening, opening_free);
    return route;
}

uint64_t entrance_hello_bytes(const Entrance *entrance)
{
    return entrance->hello_bytes;
}

Tls *entrance_tls(const Entrance *entrance)
{
    return entrance->tls;
}

const char *entrance_tunnel(const Entrance *entrance)
{
    return entrance->tunnel ? opening_result(entrance->tunnel)->authority : NULL;
}

bool entrance_is_bare(const Entrance *entrance)
{
    return !entrance->tls && !entrance->tunnel && !entrance->origin;
}

bool entrance_is_shared(const Entrance *entrance)
{
    return entrance->origin;
}

void entrance_reopen(Entrance *entrance, const Route *route)
{
    if (entrance->parked.length == LIMIT_PARKED_ROUTES)
        parked_free(g_queue_pop_head(&entrance->parked));
    Parked parked = {g_steal_pointer(&entrance->origin), *route};
    g_queue_push_tail(&entrance->parked, g_memdup2(&parked, sizeof parked));
    entrance->hello_bytes = 0;
}
