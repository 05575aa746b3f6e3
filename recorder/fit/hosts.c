#include "base/samples.h"
#include "recorder/fit/steps.h"

#include <math.h>

enum { NEARBY_MS = 6 }; /* a server on a busy machine may take this long over any answer */

/* Hosts that ever shared a connection are one group. `leaders` maps a host to another of its group. */
static const char *leader_of(GHashTable *leaders, const char *host)
{
    for (const char *next; (next = g_hash_table_lookup(leaders, host));)
        host = next;
    return host;
}

static void join_sharers(GHashTable *leaders, const Observation *observation)
{
    g_autoptr(GHashTable) first_hosts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < observation->exchanges->len; i++) {
        const Exchange *exchange = observation->exchanges->pdata[i];
        const char *first = g_hash_table_lookup(first_hosts, exchange->wire->connection);
        if (!first)
            g_hash_table_insert(first_hosts, exchange->wire->connection, exchange->host);
        else if (!g_str_equal(leader_of(leaders, first), leader_of(leaders, exchange->host)))
            g_hash_table_insert(leaders, (char *)leader_of(leaders, exchange->host), (char *)leader_of(leaders, first));
    }
}

static HostGroup *place(Network *network, GHashTable *groups, const char *leader, const char *host)
{
    HostGroup *group = g_hash_table_lookup(groups, host);
    if (group)
        return group;
    group = g_str_equal(leader, host) ? network_add_group(network) : place(network, groups, leader, leader);
    g_ptr_array_add(group->hosts, g_strdup(host));
    g_hash_table_insert(groups, (char *)host, group);
    return group;
}

static void make_groups(Network *network, const GPtrArray *observations)
{
    g_autoptr(GHashTable) leaders = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) groups = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint o = 0; o < observations->len; o++)
        join_sharers(leaders, observations->pdata[o]);
    for (int only_page = 1; only_page >= 0; only_page--) {
        for (guint o = 0; o < observations->len; o++) {
            const Observation *observation = observations->pdata[o];
            for (guint i = 0; i < observation->exchanges->len; i++) {
                Exchange *exchange = observation->exchanges->pdata[i];
                if (!only_page || (exchange->page && exchange->page->is_page))
                    exchange->group = place(network, groups, leader_of(leaders, exchange->host), exchange->host);
            }
        }
    }
}

GPtrArray *fit_openers(const HostGroup *group, const GPtrArray *observations)
{
    GPtrArray *openers = g_ptr_array_new();
    for (guint o = 0; o < observations->len; o++) {
        const Observation *observation = observations->pdata[o];
        for (guint i = 0; i < observation->openers->len; i++)
            if (((Exchange *)observation->openers->pdata[i])->group == group)
                g_ptr_array_add(openers, observation->openers->pdata[i]);
    }
    return openers;
}

static double connect_us(const WireConnection *connection)
{
    return connection->connect_end_us - connection->connect_start_us;
}

/* NAN if the answer may have queued behind a download. */
static double idle_trip_ms(const Exchange *opener, double from_us, double took_us)
{
    return observation_was_busy(opener->observation, from_us, from_us + took_us) ? NAN : took_us / 1000;
}

/* A connect is late when Chrome is busy, and never early, so the lower quartile is taken. But behind a proxy or VPN
 * that answers it, a connect says nothing of the way to the server: then every other answer is far slower. */
static void fit_round_trip(HostGroup *group, const GPtrArray *openers)
{
    g_autoptr(GArray) connects = samples_new();
    g_autoptr(GArray) trips = samples_new();
    double least_wait_ms = NAN, least_connect_ms = NAN;
    for (guint i = 0; i < openers->len; i++) {
        const Exchange *opener = openers->pdata[i];
        const WireConnection *connection = opener->wire->connection;
        const WireChunk *answer = hello_answer(connection);
        samples_add(connects, idle_trip_ms(opener, connection->connect_start_us, connect_us(connection)));
        samples_add(
            trips, fmin(idle_trip_ms(opener, connection->hello_us, answer ? answer->at_us - connection->hello_us : NAN),
                        idle_trip_ms(opener, connection->secure_us, connection->settings_trip_us)));
        least_wait_ms = fmin(least_wait_ms, (opener->first_byte_us - opener->wire->sent_us) / 1000);
        least_connect_ms = fmin(least_connect_ms, connect_us(connection) / 1000);
    }
    double connect_ms = samples_quantile(connects, 0.25), trip_ms = fmin(samples_quantile(trips, 0), least_wait_ms);
    if (trips->len && trip_ms > 1.5 * least_connect_ms + NEARBY_MS)
        fitted_set(&group->rtt_ms, trip_ms, BASIS_MEASURED,
                   "the quickest answer on %u connections; TCP ends nearer, at %.1f ms", trips->len, least_connect_ms);
    else if (connects->len)
        fitted_set(&group->rtt_ms, fmin(connect_ms, fmax(trip_ms, least_connect_ms)), BASIS_MEASURED,
                   "%u TCP connects, %.1f to %.1f ms", connects->len, samples_quantile(connects, 0),
                   samples_quantile(connects, 1));
    else if (trips->len)
        fitted_set(&group->rtt_ms, fmin(trip_ms, least_connect_ms), BASIS_MEASURED,
                   "the quickest answer on %u connections", trips->len);
    else if (!isnan(fmin(least_wait_ms, least_connect_ms)))
        fitted_set(&group->rtt_ms, fmin(least_wait_ms, least_connect_ms), BASIS_GUESS,
                   "the quickest answer; none was seen on an idle link");
}

void fit_queued_round_trips(Network *network, const GPtrArray *observations)
{
    for (guint g = 0; g < network->groups->len; g++) {
        HostGroup *group = network->groups->pdata[g];
        g_autoptr(GPtrArray) openers = fit_openers(group, observations);
        g_autoptr(GArray) trips = samples_new();
        for (guint i = 0; group->rtt_ms.basis == BASIS_GUESS && i < openers->len; i++) {
            const Exchange *opener = openers->pdata[i];
            samples_add(trips, (connect_us(opener->wire->connection) - opener->model_connect_queue_us) / 1000);
        }
        /* The modelled wait is rough, and few hosts are nearer than the site's own. */
        if (trips->len)
            fitted_set(&group->rtt_ms, fmin(fmax(samples_median(trips), network_rtt_ms(network)), group->rtt_ms.value),
                       BASIS_GUESS, "%u connects on a busy link, less their modelled wait in the queue", trips->len);
    }
}

/* A load pays for a name once, so only the first connection of each run shows the lookup. */
static void fit_first_contact(HostGroup *group, const GPtrArray *observations)
{
    g_autoptr(GArray) lookups = samples_new();
    g_autoptr(GArray) open_counts = samples_new();
    guint runs = 0;
    for (guint o = 0; o < observations->len; o++) {
        const Observation *observation = observations->pdata[o];
        guint connections = 0, found_open = 0;
        for (guint i = 0; !observation->is_probe && i < observation->openers->len; i++) {
            const Exchange *opener = observation->openers->pdata[i];
            if (opener->group != group)
                continue;
            if (connections++ == 0)
                samples_add(lookups, opener->wire->connection->dns_us / 1000);
            found_open += isnan(opener->wire->connection->connect_start_us) ? 1 : 0;
        }
        runs += connections > 0;
        if (found_open)
            samples_add(open_counts, found_open);
    }
    if (runs) {
        bool open = 2 * open_counts->len > runs;
        fitted_set(&group->already_open, open, BASIS_MEASURED, "open in %u of %u runs", open_counts->len, runs);
        fitted_set(&group->open_connections, open ? round(samples_median(open_counts)) : 0, BASIS_MEASURED,
                   "median of %u runs", runs);
    }
    if (lookups->len)
        fitted_set(&group->dns_ms, samples_median(lookups), BASIS_MEASURED, "median of %u lookups", lookups->len);
}

void fit_hosts(Network *network, const GPtrArray *observations)
{
    make_groups(network, observations);
    for (guint i = 0; i < network->groups->len; i++) {
        HostGroup *group = network->groups->pdata[i];
        g_autoptr(GPtrArray) openers = fit_openers(group, observations);
        fit_protocols(group, openers, observations);
        fit_round_trip(group, openers);
        fit_first_contact(group, observations);
    }
}
