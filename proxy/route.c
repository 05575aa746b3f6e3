#include "proxy/route.h"

#include "proxy/limits.h"

struct Routes {
    const Network *network;
    const Conditions *conditions;
    uint64_t seed;
    Link *link;
    Network *guesses;   /* holds the group for a network that has none */
    GHashTable *hosts;  /* name -> Visits * */
    GHashTable *reused; /* HostGroup * -> how many of its open connections are taken */
};

typedef struct {
    int64_t resolved_ns;
    guint connections;
} Visits;

static int64_t ns_of_ms(double ms)
{
    return (int64_t)(ms * 1e6);
}

Routes *routes_new(const Network *network, const Conditions *conditions, uint64_t seed)
{
    Routes *routes = g_new(Routes, 1);
    *routes = (Routes){network,
                       conditions,
                       seed,
                       NULL,
                       network_new(),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                       g_hash_table_new(NULL, NULL)};
    network_add_group(routes->guesses);
    return routes;
}

void routes_free(Routes *routes)
{
    link_free(routes->link);
    network_free(routes->guesses);
    g_hash_table_unref(routes->hosts);
    g_hash_table_unref(routes->reused);
    g_free(routes);
}

Link *routes_link(const Routes *routes)
{
    return routes->link;
}

/* A host that was never recorded is like the document's. */
static const HostGroup *group_of(const Routes *routes, const char *host)
{
    const GPtrArray *groups = routes->network->groups;
    const HostGroup *group = network_find_group(routes->network, host);
    return group ? group : groups->len ? groups->pdata[0] : routes->guesses->groups->pdata[0];
}

static Link *open_link(const Conditions *conditions, uint64_t seed, int64_t now_ns)
{
    BottleneckOptions down = {conditions->bandwidth_mbps, conditions->trace, ns_of_ms(conditions->queue_ms),
                              conditions->loss_percent / 100};
    BottleneckOptions up = {conditions->uplink_mbps, NULL, down.queue_ns, down.loss};
    return link_new(&down, &up, seed, now_ns);
}

static Visits *visit(Routes *routes, const char *host, int64_t resolved_ns)
{
    Visits *visits = g_hash_table_lookup(routes->hosts, host);
    if (!visits) {
        if (g_hash_table_size(routes->hosts) == LIMIT_HOSTS)
            g_hash_table_remove_all(routes->hosts);
        visits = g_memdup2(&(Visits){resolved_ns, 0}, sizeof(Visits));
        g_hash_table_insert(routes->hosts, g_strdup(host), visits);
    }
    visits->connections++;
    return visits;
}

/* A host that the recording never reached had no connection open, whatever the document's had. */
static bool take_open_connection(Routes *routes, const Call *call)
{
    HostGroup *group = network_find_group(routes->network, call->host);
    guint taken = GPOINTER_TO_UINT(g_hash_table_lookup(routes->reused, group));
    if (!group || call->is_socket || group->already_open.value < 1 || taken >= group->open_connections.value)
        return false;
    g_hash_table_insert(routes->reused, group, GUINT_TO_POINTER(taken + 1));
    return true;
}

/* What comes before the first byte can leave. QUIC has no round trip of its own ahead of TLS. */
static int64_t connect_ns(const Routes *routes, const Call *call, const HostGroup *group, int64_t rtt_ns)
{
    if (call->is_plain)
        return rtt_ns + link_queue_delay_ns(routes->link);
    if (host_group_speaks(group, "h3") && !call->is_socket)
        return MAX(ns_of_ms(group->handshake_ms.value), 0);
    return MAX(rtt_ns + ns_of_ms(group->handshake_ms.value), 0) + link_queue_delay_ns(routes->link);
}

/* A handshake that does not cross the link: its round trips, and the time that its certificates take. */
static int64_t omitted_tls_ns(const Routes *routes, const HostGroup *group, int64_t rtt_ns)
{
    double sending_ms = group->handshake_bytes.value * 8 / (routes->conditions->bandwidth_mbps * 1000);
    return (group->tls_version.value < 1.25 ? 2 : 1) * rtt_ns + ns_of_ms(sending_ms);
}

Route routes_open(Routes *routes, const Call *call, int64_t now_ns, const FlowEvents *events, void *owner)
{
    const HostGroup *group = group_of(routes, call->host);
    Peer peer = host_group_peer(group);
    Route route = {.order = peer.order,
                   .max_streams = (uint32_t)group->max_streams.value,
                   .handshake_bytes = (uint64_t)group->handshake_bytes.value,
                   .greeting_segments = (guint)group->greeting_segments.value,
                   .closes = group->keeps_alive.value < 1};
    if (routes->conditions->unthrottled)
        return route;
    if (!routes->link)
        routes->link = open_link(routes->conditions, routes->seed, now_ns);

    peer.rtt_ns = MAX(peer.rtt_ns + ns_of_ms(routes->conditions->rtt_ms - network_rtt_ms(routes->network)), 0);
    route.free_handshake = take_open_connection(routes, call);
    double lookup_ms = route.free_handshake ? 0 : group->dns_ms.value;
    const Visits *visits = visit(routes, call->host, call->since_ns + ns_of_ms(lookup_ms));
    int64_t ready_ns = MAX(visits->resolved_ns, call->since_ns) + connect_ns(routes, call, group, peer.rtt_ns);
    if (call->omits_tls)
        ready_ns += omitted_tls_ns(routes, group, peer.rtt_ns);
    route.flow = flow_open(routes->link, &peer, route.free_handshake ? 0 : MAX(ready_ns - now_ns, 0),
                           (uint64_t)g_str_hash(call->host) << 16 | visits->connections, events, owner);
    return route;
}
