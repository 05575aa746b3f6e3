/* What a connection costs before its first byte is at the server, on the link's own clock. */
#include "check.h"
#include "proxy/route.h"

enum { RTT_MS = 100, DNS_MS = 30 };

static void ignore(G_GNUC_UNUSED void *owner)
{
}

static int first_byte_ms(Routes *routes, Call call, int idle_ms)
{
    static const FlowEvents events = {ignore, ignore, ignore, NULL};
    call.since_ns = routes_link(routes) ? link_now_ns(routes_link(routes)) : 0;
    int64_t now_ns = call.since_ns + idle_ms * NS_PER_MS;
    if (routes_link(routes))
        link_advance(routes_link(routes), now_ns);
    Flow *flow = routes_open(routes, &call, now_ns, &events, NULL).flow;
    flow_write(flow, UP, 1);
    Link *link = routes_link(routes);
    while (!flow_delivered_bytes(flow, UP))
        link_advance(link, link_deadline_ns(link));
    flow_close(flow);
    return (int)((link_now_ns(link) - now_ns) / NS_PER_MS);
}

static HostGroup *add_host(Network *network, const char *host, const char *protocol)
{
    HostGroup *group = network_add_group(network);
    g_ptr_array_add(group->hosts, g_strdup(host));
    g_free(group->protocol);
    group->protocol = g_strdup(protocol);
    group->rtt_ms.value = RTT_MS;
    group->dns_ms.value = DNS_MS;
    group->handshake_ms.value = 7;
    return group;
}

static void each_kind_of_connection_pays_its_own_way(G_GNUC_UNUSED void **state)
{
    g_autoptr(Network) network = network_new();
    HostGroup *open = add_host(network, "open.test", "http/1.1");
    open->already_open.value = 1;
    open->open_connections.value = 2;
    add_host(network, "usual.test", "h2");
    add_host(network, "quic.test", "h3");
    Conditions recorded = conditions_recorded(), conditions = conditions_resolve(&recorded, network);
    Routes *routes = routes_new(network, &conditions, 1);
    static const struct {
        Call call;
        int idle_ms, setup_ms;
    } rows[] = {
        {{.host = "usual.test"}, 0, DNS_MS + RTT_MS + 7},
        {{.host = "usual.test"}, 0, RTT_MS + 7},
        {{.host = "usual.test", .is_plain = true}, 0, RTT_MS},
        {{.host = "usual.test", .is_plain = true}, 60, RTT_MS - 60},
        {{.host = "usual.test", .is_plain = true}, 500, 0},
        {{.host = "quic.test"}, 0, DNS_MS + 7},
        {{.host = "quic.test", .is_socket = true}, 0, RTT_MS + 7},
        {{.host = "unknown.test"}, 0, DNS_MS + RTT_MS + 7},
        {{.host = "open.test"}, 0, 0},
        {{.host = "open.test", .is_socket = true}, 0, RTT_MS + 7},
        {{.host = "open.test"}, 0, 0},
        {{.host = "open.test"}, 0, RTT_MS + 7},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        assert_int_equal(first_byte_ms(routes, rows[i].call, rows[i].idle_ms), rows[i].setup_ms + RTT_MS / 2);
    routes_free(routes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_kind_of_connection_pays_its_own_way)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
