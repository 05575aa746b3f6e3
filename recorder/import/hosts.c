#include "base/samples.h"
#include "recorder/fit/observation.h"
#include "recorder/import/steps.h"

#include <math.h>
#include <string.h>

/* An archive holds no more; other hosts are replayed as the page's. */
enum { MOST_HOSTS = 2000 };

enum { NEARBY_MS = 10 }; /* a busy machine may take this long over any step */

static bool is_host_name(const char *host)
{
    return strlen(host) <= 253 && !host[strspn(host, G_CSET_a_2_z G_CSET_DIGITS ".-_:")];
}

/* A host joins the group whose connection its first request used. */
static void place(Network *network, Trip *trip, GHashTable *by_host, GHashTable *by_connection)
{
    char *connection = trip_is_multiplexed(trip) ? trip->entry->connection : NULL;
    trip->group = g_hash_table_lookup(by_host, trip->host);
    if (!trip->group && is_host_name(trip->host) && g_hash_table_size(by_host) < MOST_HOSTS) {
        trip->group =
            connection && isnan(trip->entry->timings.tcp_ms) ? g_hash_table_lookup(by_connection, connection) : NULL;
        if (!trip->group)
            trip->group = network_add_group(network);
        g_ptr_array_add(trip->group->hosts, g_strdup(trip->host));
        g_hash_table_insert(by_host, trip->host, trip->group);
    }
    if (connection && trip->group)
        g_hash_table_insert(by_connection, connection, trip->group);
}

/* Each group to a GPtrArray of its Trips. */
static GHashTable *make_groups(Network *network, const Trips *trips)
{
    GHashTable *members = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_host = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_connection = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < trips->list->len; i++) {
        Trip *trip = trip_at(trips, i);
        place(network, trip, by_host, by_connection);
        if (!trip->group)
            continue;
        if (!g_hash_table_contains(members, trip->group))
            g_hash_table_insert(members, trip->group, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(members, trip->group), trip);
        guint place;
        if (trip->request && trip->request->is_page && g_ptr_array_find(network->groups, trip->group, &place))
            g_ptr_array_insert(network->groups, 0, g_ptr_array_steal_index(network->groups, place));
    }
    return members;
}

/* Plain HTTP shows nothing of what the host speaks over TLS. */
static void fit_protocol(HostGroup *group, const GPtrArray *trips)
{
    static const char *const protocols[] = {"h2", "http/1.1", "h3"};
    guint votes[G_N_ELEMENTS(protocols)] = {0}, responses = 0, closings = 0;
    bool is_secure = false;
    for (guint i = 0; i < trips->len; i++) {
        const Trip *trip = trips->pdata[i];
        const HarEntry *entry = trip->entry;
        bool has_tls = g_ascii_strncasecmp(entry->url, "https:", strlen("https:")) == 0;
        is_secure |= has_tls;
        /* Chrome says HTTP/1.1 of what it took from its cache, whatever brought it there. */
        if (!trip->request || !trip->request->on_network || !entry->status || !entry->protocol)
            continue;
        if (has_tls && (trip_is_multiplexed(trip) || !entry->from_cache))
            votes[!trip_is_multiplexed(trip) ? 1 : g_str_equal(entry->protocol, "h2") ? 0 : 2]++;
        const char *connection = har_header(entry->headers, "connection");
        responses++;
        closings += connection ? strcasestr(connection, "close") != NULL : g_str_equal(entry->protocol, "http/1.0");
    }
    size_t chosen = is_secure ? 0 : 1;
    for (size_t p = 0; p < G_N_ELEMENTS(protocols); p++)
        chosen = votes[p] > votes[chosen] ? p : chosen;
    g_free(group->protocol);
    group->protocol = g_strdup(protocols[chosen]);
    if (responses)
        fitted_set(&group->keeps_alive, 2 * closings <= responses, BASIS_MEASURED,
                   "%u of %u responses closed their connection", closings, responses);
}

/* A step may be late, behind a download or on a busy machine, but is never early. So the quickest of each counts. */
typedef struct {
    guint connects;
    double tcp_ms, tls_ms, setup_ms, quic_ms, wait_ms, dns_ms, tls_version;
    bool has_files; /* a server answers these at once */
} Quickest;

static Quickest find_quickest(const GPtrArray *trips)
{
    Quickest least = {0, NAN, NAN, NAN, NAN, NAN, NAN, NAN, false};
    g_autoptr(GArray) connects = samples_new();
    for (guint i = 0; i < trips->len; i++) {
        const Trip *trip = trips->pdata[i];
        const HarTimings *timings = &trip->entry->timings;
        if (g_strcmp0(trip->entry->protocol, "h3") == 0) {
            least.quic_ms = fmin(least.quic_ms, fmax(timings->tcp_ms, timings->tls_ms));
        } else {
            samples_add(connects, timings->tcp_ms);
            least.tls_ms = fmin(least.tls_ms, timings->tls_ms);
            least.setup_ms = fmin(least.setup_ms, timings->tcp_ms + timings->tls_ms);
        }
        if (trip_is_timed(trip)) {
            least.wait_ms = fmin(least.wait_ms, timings->wait_ms + fmax(timings->send_ms, 0));
            least.has_files |= is_static_type(trip->entry->type);
        }
        /* Only the first lookup is not from a cache. */
        if (isnan(least.dns_ms) && (timings->dns_ms > 0 || !isnan(timings->tcp_ms)))
            least.dns_ms = timings->dns_ms;
        least.tls_version = fmax(least.tls_version, trip->entry->tls_version);
    }
    least.connects = connects->len;
    /* Not the very least of many: a connection that was begun ahead of its request shows only the rest. */
    least.tcp_ms = samples_quantile(connects, connects->len > 4 ? 0.25 : 0);
    return least;
}

/* `usual_ms` is the round trip of the page's host, or the default. */
static void fit_round_trip(HostGroup *group, const Quickest *least, double usual_ms)
{
    /* Behind a proxy or VPN that answers it, a connect says nothing of the way to the server. Nor does one that was
     * over before the request came to it. */
    bool ends_nearby = fmin(least->tls_ms / 2, least->wait_ms) > 2 * least->tcp_ms + NEARBY_MS && !isnan(least->tls_ms);
    double answer_ms = fmin(least->tls_ms, least->wait_ms);
    if (ends_nearby)
        fitted_set(&group->rtt_ms, answer_ms, BASIS_GUESS,
                   "the quickest answer in the HAR; TCP ends nearer, at %.1f ms", least->tcp_ms);
    else if (least->connects)
        fitted_set(&group->rtt_ms, fmin(least->tcp_ms, least->wait_ms), BASIS_MEASURED, "%u TCP connect%s in the HAR",
                   least->connects, least->connects == 1 ? "" : "s");
    else if (!isnan(least->quic_ms))
        fitted_set(&group->rtt_ms, fmin(least->quic_ms, least->wait_ms), BASIS_GUESS, "a QUIC handshake in the HAR");
    else if (least->has_files || least->wait_ms < usual_ms)
        fitted_set(&group->rtt_ms, least->wait_ms, BASIS_GUESS, "the quickest answer; the HAR times no connect");
    else
        fitted_set(&group->rtt_ms, usual_ms, BASIS_GUESS, "the HAR times no connect");
}

static void fit_first_contact(HostGroup *group, const Quickest *least)
{
    double rtt_ms = group->rtt_ms.value;
    if (!isnan(least->dns_ms))
        fitted_set(&group->dns_ms, least->dns_ms, BASIS_MEASURED, "the first lookup in the HAR");
    if (!isnan(least->tls_version))
        fitted_set(&group->tls_version, least->tls_version, BASIS_MEASURED, "the HAR names it");
    else if (group->rtt_ms.basis == BASIS_MEASURED && rtt_ms > NEARBY_MS && least->tls_ms >= 1.9 * rtt_ms)
        fitted_set(&group->tls_version, 1.2, BASIS_GUESS, "the handshake took two round trips");
    if (isnan(least->setup_ms) || host_group_speaks(group, "h3"))
        return;
    double trips = group->tls_version.value < 1.25 ? 3 : 2;
    fitted_set(&group->handshake_ms, least->setup_ms - trips * rtt_ms, group->rtt_ms.basis,
               "connecting took %.1f ms, less %.0f round trips", least->setup_ms, trips);
}

void import_fit_hosts(Network *network, const Trips *trips)
{
    g_autoptr(GHashTable) members = make_groups(network, trips);
    for (guint i = 0; i < network->groups->len; i++) {
        HostGroup *group = network->groups->pdata[i];
        const GPtrArray *own = g_hash_table_lookup(members, group);
        Quickest least = find_quickest(own);
        fit_protocol(group, own);
        fit_round_trip(group, &least, network_rtt_ms(network));
        fit_first_contact(group, &least);
    }
}
