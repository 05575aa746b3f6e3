#include "base/samples.h"
#include "recorder/fit/steps.h"
#include "shaper/link.h"

#include <math.h>

enum {
    NEARBY_MS = 6, /* a server on a busy machine may take this long over any answer */
    MOST_GREETING_SEGMENTS = 6,
    SMALL_READ_BYTES = 1000,
    EARLY_BYTES = 40000, /* servers that start with small TLS records keep to them for at least this long */
};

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

static const WireConnection *connection_at(const GPtrArray *openers, guint index)
{
    return ((const Exchange *)openers->pdata[index])->wire->connection;
}

/* A connect is late when the link is busy or Chrome is, and never early, so the lower quartile is taken. But behind a
 * proxy or VPN that answers it, a connect says nothing of the way to the server: then every other answer is far slower.
 */
static void fit_round_trip(HostGroup *group, const GPtrArray *openers)
{
    g_autoptr(GArray) connects = samples_new();
    g_autoptr(GArray) trips = samples_new();
    double least_wait_ms = NAN;
    for (guint i = 0; i < openers->len; i++) {
        const Exchange *opener = openers->pdata[i];
        const WireConnection *connection = opener->wire->connection;
        double hello_us = connection->reads->len ? chunk_at(connection->reads, 0)->at_us - connection->hello_us : NAN;
        samples_add(connects, (connection->connect_end_us - connection->connect_start_us) / 1000);
        least_wait_ms = fmin(least_wait_ms, (opener->first_byte_us - opener->wire->sent_us) / 1000);
        samples_add(trips, fmin(hello_us, connection->settings_trip_us) / 1000);
    }
    double connect_ms = samples_quantile(connects, 0.25), trip_ms = fmin(samples_quantile(trips, 0), least_wait_ms);
    if (trips->len && trip_ms > 1.5 * connect_ms + NEARBY_MS)
        fitted_set(&group->rtt_ms, trip_ms, BASIS_MEASURED,
                   "the quickest answer on %u connections; TCP ends nearer, at %.1f ms", trips->len, connect_ms);
    else if (connects->len)
        fitted_set(&group->rtt_ms, fmin(connect_ms, fmax(trip_ms, samples_quantile(connects, 0))), BASIS_MEASURED,
                   "%u TCP connects, %.1f to %.1f ms", connects->len, samples_quantile(connects, 0),
                   samples_quantile(connects, 1));
    else if (!isnan(least_wait_ms))
        fitted_set(&group->rtt_ms, least_wait_ms, BASIS_GUESS,
                   "no connect was seen; this is the shortest wait for a response");
}

/* A load pays for a name once, so only the first connection of each run counts. */
static void fit_first_contact(HostGroup *group, const GPtrArray *observations)
{
    g_autoptr(GArray) lookups = samples_new();
    guint runs = 0, found_open = 0;
    for (guint o = 0; o < observations->len; o++) {
        const Observation *observation = observations->pdata[o];
        for (guint i = 0; !observation->is_probe && i < observation->openers->len; i++) {
            const Exchange *opener = observation->openers->pdata[i];
            if (opener->group != group)
                continue;
            runs++;
            found_open += isnan(opener->wire->connection->connect_start_us) ? 1 : 0;
            samples_add(lookups, opener->wire->connection->dns_us / 1000);
            break;
        }
    }
    if (runs)
        fitted_set(&group->already_open, 2 * found_open > runs, BASIS_MEASURED, "open in %u of %u runs", found_open,
                   runs);
    if (lookups->len)
        fitted_set(&group->dns_ms, samples_median(lookups), BASIS_MEASURED, "median of %u lookups", lookups->len);
}

static double bytes_until(const GArray *reads, double at_us)
{
    double bytes = 0;
    for (guint i = chunks_until(reads, at_us); i-- > 0;)
        bytes += chunk_at(reads, i)->bytes;
    return bytes;
}

/* Session tickets and settings go in packets of their own, and take places in the first window. */
static double greeting_segments(const Exchange *opener)
{
    const WireConnection *connection = opener->wire->connection;
    guint first = chunks_until(connection->reads, connection->secure_us), last = first;
    while (last < connection->reads->len && chunk_at(connection->reads, last)->at_us < opener->first_byte_us &&
           chunk_at(connection->reads, last)->bytes < SMALL_READ_BYTES)
        last++;
    return MIN(last - first, MOST_GREETING_SEGMENTS);
}

static void fit_tls(HostGroup *group, const GPtrArray *openers)
{
    g_autoptr(GArray) versions = samples_new();
    g_autoptr(GArray) flights = samples_new();
    g_autoptr(GArray) greetings = samples_new();
    for (guint i = 0; i < openers->len; i++) {
        const WireConnection *connection = connection_at(openers, i);
        if (connection->max_streams)
            fitted_set(&group->max_streams, connection->max_streams, BASIS_MEASURED, "the server's settings");
        if (isnan(connection->secure_us))
            continue;
        samples_add(versions, connection->tls_version);
        samples_add(greetings, greeting_segments(openers->pdata[i]));
        if (!connection->resumed)
            samples_add(flights, bytes_until(connection->reads, connection->secure_us));
    }
    if (versions->len) {
        fitted_set(&group->tls_version, samples_quantile(versions, 1), BASIS_MEASURED, "%u handshakes", versions->len);
        fitted_set(&group->greeting_segments, samples_quantile(greetings, 1), BASIS_MEASURED,
                   "the most small reads ahead of the first response, on %u connections", greetings->len);
    }
    if (flights->len)
        fitted_set(&group->handshake_bytes, samples_median(flights), BASIS_MEASURED, "median of %u full handshakes",
                   flights->len);
    if (!connection_at(openers, 0)->http2) {
        g_free(group->protocol);
        group->protocol = g_strdup("http/1.1");
    }
}

typedef struct {
    double early_pile_bytes; /* the most that was read with no plaintext to show for it, early on */
    double small_until_bytes;
    bool grew;
} Records;

/* Chrome can decrypt only whole records, so reads pile up for as long as a record is. */
static Records watch_records(const WireConnection *connection)
{
    Records seen = {0};
    double pile_bytes = 0, total_bytes = 0;
    const GArray *reads = connection->reads;
    for (guint i = isnan(connection->secure_us) ? 0 : chunks_until(reads, connection->secure_us); i + 1 < reads->len;
         i++) {
        bool decrypted = chunks_until(connection->records, chunk_at(reads, i + 1)->at_us) >
                         chunks_until(connection->records, chunk_at(reads, i)->at_us);
        pile_bytes = decrypted ? 0 : pile_bytes + chunk_at(reads, i)->bytes;
        total_bytes += chunk_at(reads, i)->bytes;
        if (total_bytes - pile_bytes < EARLY_BYTES)
            seen.early_pile_bytes = fmax(seen.early_pile_bytes, pile_bytes);
        seen.small_until_bytes = total_bytes - pile_bytes;
        seen.grew = pile_bytes > RECORD_MOST_BYTES / 2.0 + SEGMENT_BYTES;
        if (seen.grew)
            break;
    }
    return seen;
}

static void fit_records(HostGroup *group, const GPtrArray *openers)
{
    g_autoptr(GArray) piles = samples_new();
    g_autoptr(GArray) growths = samples_new();
    for (guint i = 0; i < openers->len; i++) {
        Records seen =
            connection_at(openers, i)->records->len ? watch_records(connection_at(openers, i)) : (Records){0};
        if (seen.grew || seen.small_until_bytes > RECORD_MOST_BYTES)
            samples_add(piles, seen.early_pile_bytes);
        if (seen.grew)
            samples_add(growths, seen.small_until_bytes);
    }
    if (!piles->len)
        return;
    double pile_bytes = samples_median(piles);
    double size = pile_bytes <= SEGMENT_BYTES       ? SEGMENT_BYTES - RECORD_OVERHEAD_BYTES
                  : pile_bytes <= 3 * SEGMENT_BYTES ? 4096
                  : pile_bytes <= 6 * SEGMENT_BYTES ? 8192
                                                    : RECORD_MOST_BYTES;
    fitted_set(&group->record_bytes, size, BASIS_MEASURED,
               "up to %.0f bytes came before any could be read, on %u connections", pile_bytes, piles->len);
    if (size == RECORD_MOST_BYTES)
        fitted_set(&group->records_grow_at_bytes, 0, BASIS_MEASURED, "they are full from the start");
    else if (growths->len)
        fitted_set(&group->records_grow_at_bytes, samples_median(growths), BASIS_MEASURED, "median of %u connections",
                   growths->len);
    else
        fitted_set(&group->records_grow_at_bytes, GROWS_NEVER, BASIS_GUESS, "no full record was seen");
}

void fit_hosts(Network *network, const GPtrArray *observations)
{
    make_groups(network, observations);
    for (guint i = 0; i < network->groups->len; i++) {
        HostGroup *group = network->groups->pdata[i];
        g_autoptr(GPtrArray) openers = fit_openers(group, observations);
        fit_round_trip(group, openers);
        fit_first_contact(group, observations);
        fit_tls(group, openers);
        fit_records(group, openers);
    }
}

void fit_handshakes(Network *network, const GPtrArray *observations)
{
    for (guint g = 0; g < network->groups->len; g++) {
        HostGroup *group = network->groups->pdata[g];
        g_autoptr(GPtrArray) openers = fit_openers(group, observations);
        g_autoptr(GArray) signings = samples_new();
        g_autoptr(GArray) checks = samples_new();
        for (guint i = 0; i < openers->len; i++) {
            const WireConnection *connection = connection_at(openers, i);
            guint count = chunks_until(connection->reads, connection->secure_us);
            if (!count)
                continue;
            double on_link_us = 8 * (link_bytes_of(connection->hello_bytes) / network->uplink_mbps.value +
                                     link_bytes_of(bytes_until(connection->reads, connection->secure_us)) /
                                         network->bandwidth_mbps.value);
            /* A replay charges a round trip each for the connect and for the hello. */
            double took_us = chunk_at(connection->reads, count - 1)->at_us - connection->hello_us +
                             connection->connect_end_us - connection->connect_start_us;
            samples_add(signings, (took_us - on_link_us) / 1000 - 2 * group->rtt_ms.value);
            samples_add(checks, connection->verify_us / 1000);
        }
        double signing_ms = samples_quantile(signings, 0.25), check_ms = fmax(samples_median(checks), 0);
        if (signings->len)
            fitted_set(&group->handshake_ms, signing_ms + check_ms, BASIS_MEASURED,
                       "%.1f ms beyond two round trips, and %.1f ms checking the certificate, over %u handshakes",
                       signing_ms, check_ms, signings->len);
    }
}
