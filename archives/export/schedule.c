#include "archives/export/schedule.h"

#include "archives/request.h"
#include "base/url.h"

#include <math.h>

enum { HTTP1_CONNECTIONS = 6 };

/* The connections that a request may use. */
typedef struct {
    guint count;
    guint ids[HTTP1_CONNECTIONS];
    double free_ms[HTTP1_CONNECTIONS];
} Pool;

typedef struct {
    const Archive *archive;
    GHashTable *groups; /* host to HostGroup * */
    GHashTable *pools;  /* by group or host, scheme and port */
    Network *guesses;   /* with one group, for hosts that have none */
    guint connections;
    double page_ms; /* its first byte, before which nothing that it names can start; 0 until then */
} Planner;

static double to_us_precision(double ms)
{
    return round(fmax(ms, 0) * 1000) / 1000;
}

double slot_time_ms(const Slot *slot)
{
    return slot->blocked_ms + fmax(slot->dns_ms, 0) + fmax(slot->connect_ms, 0) + slot->wait_ms + slot->receive_ms;
}

static const Run *typical_run(const Archive *archive)
{
    const Run *best = NULL;
    double best_ms = INFINITY;
    for (guint i = 0; i < archive->runs->len; i++) {
        const Run *run = archive->runs->pdata[i];
        double off_ms = fabs(run->rows_ms[ROW_LCP] - archive->field_ms[ROW_LCP]);
        if (!best || off_ms < best_ms) {
            best = run;
            best_ms = fmin(off_ms, INFINITY);
        }
    }
    return best;
}

/* request_key to a GQueue of RunRequest *. */
static GHashTable *index_run(const Archive *archive, const Run *run)
{
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (guint i = 0; run && i < run->requests->len; i++) {
        RunRequest *request = &g_array_index(run->requests, RunRequest, i);
        g_autofree char *key = request_key(archive, request->method, request->url);
        GQueue *queue = g_hash_table_lookup(index, key);
        if (!queue)
            g_hash_table_insert(index, g_steal_pointer(&key), queue = g_queue_new());
        if (!isnan(request->start_ms))
            g_queue_push_tail(queue, request);
    }
    return index;
}

static int by_start(const void *left, const void *right)
{
    const Slot *a = left, *b = right;
    return (a->start_ms > b->start_ms) - (a->start_ms < b->start_ms);
}

/* One that the run lacks starts with the latest before it. A failure gets no slot, as Playwright serves status 0 as an
 * empty 200 and never answers -1, but does fail a request that the HAR lacks. */
static GArray *find_starts(const Archive *archive)
{
    g_autoptr(GHashTable) index = index_run(archive, typical_run(archive));
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    double latest_ms = 0;
    for (guint number = 1; number <= selection_count(archive); number++) {
        Slot slot = {.listed = selection_at(archive, number), .dns_ms = -1, .connect_ms = -1, .ssl_ms = -1};
        g_autofree char *key = request_key(archive, slot.listed.method, slot.listed.url);
        GQueue *queue = slot.listed.entry ? g_hash_table_lookup(index, key) : NULL;
        slot.request = queue ? g_queue_pop_head(queue) : NULL;
        slot.start_ms = slot.request ? fmax(slot.request->start_ms, 0) : latest_ms;
        latest_ms = fmax(latest_ms, slot.start_ms);
        if (slot.listed.status)
            g_array_append_val(slots, slot);
    }
    g_array_sort(slots, by_start);
    return slots;
}

static void time_answer(const Planner *planner, Slot *slot)
{
    const Entry *entry = slot->listed.entry;
    const RunRequest *request = slot->request;
    slot->wait_ms = request ? request->first_byte_ms - request->sent_ms : NAN;
    slot->receive_ms = request ? request->end_ms - request->first_byte_ms : NAN;
    if (isnan(slot->wait_ms))
        slot->wait_ms = slot->rtt_ms + fmax(entry ? entry->server_ms : slot->listed.socket->server_ms, 0);
    if (isnan(slot->receive_ms) && entry && entry->body) {
        double held_ms = entry->pauses->len ? g_array_index(entry->pauses, Pause, entry->pauses->len - 1).at_ms : 0;
        double mbps = planner->archive->network->bandwidth_mbps.value;
        slot->receive_ms = fmax(held_ms, (double)entry->encoded_bytes * 8 / 1000 / mbps);
    }
    slot->wait_ms = to_us_precision(slot->wait_ms);
    slot->receive_ms = to_us_precision(slot->receive_ms);
}

static void time_handshake(Slot *slot, const HostGroup *group, bool is_tls, bool looks_up)
{
    bool is_quic = g_str_equal(slot->http_version, "h3");
    double flights = group->tls_version.value < 1.25 && !is_quic ? 2 : 1;
    if (looks_up)
        slot->dns_ms = to_us_precision(group->dns_ms.value);
    if (is_tls)
        slot->ssl_ms = to_us_precision(flights * slot->rtt_ms + group->handshake_ms.value);
    slot->connect_ms = to_us_precision((is_quic ? 0 : slot->rtt_ms) + fmax(slot->ssl_ms, 0));
}

/* A handshake that has no room before the request was sent began earlier, as a preconnect does. */
static void time_blocking(const Planner *planner, Slot *slot, double sent_ms)
{
    double spare_ms = sent_ms - slot->start_ms - fmax(slot->dns_ms, 0) - fmax(slot->connect_ms, 0);
    if (spare_ms < 0 && slot->request && planner->page_ms > 0)
        slot->start_ms = fmax(slot->start_ms + spare_ms, fmin(slot->start_ms, planner->page_ms));
    slot->blocked_ms = to_us_precision(spare_ms);
}

static Pool *find_pool(Planner *planner, GUri *uri, const char *host)
{
    g_autofree char *key = g_strdup_printf("%s %s %d", g_uri_get_scheme(uri), host, g_uri_get_port(uri));
    Pool *pool = g_hash_table_lookup(planner->pools, key);
    if (!pool)
        g_hash_table_insert(planner->pools, g_steal_pointer(&key), pool = g_new0(Pool, 1));
    return pool;
}

static guint first_free(const Pool *pool)
{
    guint first = 0;
    for (guint i = 1; i < pool->count; i++)
        if (pool->free_ms[i] < pool->free_ms[first])
            first = i;
    return first;
}

static void plan(Planner *planner, Slot *slot)
{
    g_autoptr(GUri) uri = url_parse(slot->listed.url);
    const HostGroup *known = g_hash_table_lookup(planner->groups, g_uri_get_host(uri));
    const HostGroup *group = known ? known : planner->guesses->groups->pdata[0];
    bool is_tls = g_str_equal(g_uri_get_scheme(uri), "https");
    bool shares = is_tls && slot->listed.entry && !host_group_speaks(group, "http/1.1");
    slot->http_version = !shares ? "HTTP/1.1" : host_group_speaks(group, "h3") ? "h3" : "HTTP/2.0";
    slot->rtt_ms = known ? group->rtt_ms.value : network_rtt_ms(planner->archive->network);
    time_answer(planner, slot);

    Pool own = {0};
    Pool *pool = slot->listed.socket
                     ? &own
                     : find_pool(planner, uri, shares && known ? group->hosts->pdata[0] : g_uri_get_host(uri));
    double sent_ms = fmax(slot->start_ms, slot->request ? slot->request->sent_ms : 0);
    guint place = first_free(pool);
    bool is_first = pool->count == 0;
    bool adds = is_first || (!shares && pool->free_ms[place] > sent_ms + 1 && pool->count < HTTP1_CONNECTIONS);
    if (adds)
        place = pool->count++;
    if (adds || (!shares && group->keeps_alive.value == 0)) {
        pool->ids[place] = ++planner->connections;
        if (!is_first || slot->listed.socket || group->already_open.value == 0)
            time_handshake(slot, group, is_tls, is_first && slot->listed.entry);
    }
    slot->connection = pool->ids[place];
    time_blocking(planner, slot, sent_ms);
    pool->free_ms[place] = slot->start_ms + slot_time_ms(slot);
}

GArray *schedule_new(const Archive *archive)
{
    g_autoptr(GHashTable) groups = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) pools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(Network) guesses = network_new();
    network_add_group(guesses);
    for (guint i = 0; i < archive->network->groups->len; i++) {
        HostGroup *group = archive->network->groups->pdata[i];
        for (guint j = 0; j < group->hosts->len; j++)
            g_hash_table_insert(groups, group->hosts->pdata[j], group);
    }
    Planner planner = {archive, groups, pools, guesses, 0, 0};
    GArray *slots = find_starts(archive);
    bool has_page = archive_page(archive);
    double earliest_ms = 0;
    for (guint i = 0; i < slots->len; i++) {
        Slot *slot = &g_array_index(slots, Slot, i);
        if (!slot->request)
            slot->start_ms = fmax(slot->start_ms, earliest_ms);
        plan(&planner, slot);
        if (has_page && planner.page_ms == 0) /* the page, or a redirect on the way to it */
            earliest_ms = slot->start_ms + slot_time_ms(slot);
        if (slot->listed.entry && slot->listed.entry->is_page)
            planner.page_ms = fmax(earliest_ms - slot->receive_ms, 0.001);
    }
    g_array_sort(slots, by_start);
    return slots;
}
