#include "proxy/route.h"

enum { MOST_HOSTS = 10000 };

struct Routes {
    const Network *network;
    const Conditions *conditions;
    uint64_t seed;
    Link *link;
    Network *guesses;  /* holds the group for a network that has none */
    GHashTable *hosts; /* name -> Visits * */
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
    *routes = (Routes){network, conditions,    seed,
                       NULL,    network_new(), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    network_add_group(routes->guesses);
    return routes;
}

void routes_free(Routes *routes)
{
    link_free(routes->link);
    network_free(routes->guesses);
    g_hash_table_unref(routes->hosts);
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
        if (g_hash_table_size(routes->hosts) == MOST_HOSTS)
            g_hash_table_remove_all(routes->hosts);
        visits = g_memdup2(&(Visits){resolved_ns, 0}, sizeof(Visits));
        g_hash_table_insert(routes->hosts, g_strdup(host), visits);
    }
    visits->connections++;
    return visits;
}

Route routes_open(Routes *routes, const char *host, int64_t now_ns, const FlowEvents *events, void *owner)
{
    const HostGroup *group = group_of(routes, host);
    Peer peer = host_group_peer(group);
    Route route = {.order = peer.order,
                   .max_streams = (uint32_t)group->max_streams.value,
                   .handshake_bytes = (uint64_t)group->handshake_bytes.value,
                   .greeting_segments = (guint)group->greeting_segments.value};
    if (routes->conditions->unthrottled)
        return route;
    if (!routes->link)
        routes->link = open_link(routes->conditions, routes->seed, now_ns);

    peer.rtt_ns = MAX(peer.rtt_ns + ns_of_ms(routes->conditions->rtt_ms - network_rtt_ms(routes->network)), 0);
    const Visits *visits = visit(routes, host, now_ns + ns_of_ms(group->dns_ms.value));
    route.free_handshake = group->already_open.value > 0 && visits->connections == 1;
    int64_t lookup_ns = MAX(visits->resolved_ns - now_ns, 0);
    int64_t connect_ns = MAX(peer.rtt_ns + ns_of_ms(group->handshake_ms.value), 0) + link_queue_delay_ns(routes->link);
    route.flow = flow_open(routes->link, &peer, route.free_handshake ? 0 : lookup_ns + connect_ns,
                           (uint64_t)g_str_hash(host) << 16 | visits->connections, events, owner);
    return route;
}
