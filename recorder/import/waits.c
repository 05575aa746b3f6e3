/* A wait is the round trip, the server's time, and queueing behind other responses. The start of the visit, where the
 * link is busy, is rehearsed as a recording's runs are, from a wire log that is made up of the HAR's times. Of the
 * other waits, only the round trip is taken out. */
#include "recorder/fit/rehearsal.h"
#include "recorder/fit/steps.h"
#include "recorder/import/steps.h"

#include <math.h>

enum { REHEARSED_MS = 60000, REHEARSED_REQUESTS = 500, REHEARSED_BYTES = 20 * 1000 * 1000 };

enum { NOISE_MS = 10, LEAST_DOUBT_MS = 100 };
enum { LEAST_PAUSE_MS = 150 }; /* a browser itself may be this slow to take a document */

/* How servers that mind their first bytes begin. */
enum { SMALL_RECORD_BYTES = 1400, SMALL_RECORDS_FOR_BYTES = 64000 };

typedef struct {
    WireConnection *connection;
    const HostGroup *group;
    bool is_multiplexed;
    double free_ms;
} Line;

static int by_sending(const void *left, const void *right)
{
    double a = (*(Trip *const *)left)->request->sent_ms, b = (*(Trip *const *)right)->request->sent_ms;
    return (a > b) - (a < b);
}

static GPtrArray *list_rehearsed(const Trips *trips)
{
    GPtrArray *chosen = g_ptr_array_new();
    double bytes = 0;
    for (guint i = 0; i < trips->list->len && chosen->len < REHEARSED_REQUESTS && bytes < REHEARSED_BYTES; i++) {
        Trip *trip = trip_at(trips, i);
        if (!trip_is_timed(trip) || !trip->group || trip->request->start_ms < 0 ||
            trip->request->first_byte_ms > REHEARSED_MS || trip->wire_bytes > REHEARSED_BYTES)
            continue;
        g_ptr_array_add(chosen, trip);
        bytes += fmax(trip->wire_bytes, 0);
    }
    g_ptr_array_sort(chosen, by_sending);
    return chosen;
}

/* The group's one connection or, on HTTP/1.1, one that is free. */
static WireConnection *choose_connection(WireLog *wire, GArray *lines, const Trip *trip)
{
    bool is_multiplexed = trip_is_multiplexed(trip);
    for (guint i = 0; (is_multiplexed || isnan(trip->entry->timings.tcp_ms)) && i < lines->len; i++) {
        Line *line = &g_array_index(lines, Line, i);
        if (line->group == trip->group && line->is_multiplexed == is_multiplexed &&
            (is_multiplexed || line->free_ms <= trip->request->sent_ms + 1)) {
            line->free_ms = trip->request->end_ms;
            return line->connection;
        }
    }
    Line line = {wire_log_add_connection(wire), trip->group, is_multiplexed, trip->request->end_ms};
    g_array_append_val(lines, line);
    return line.connection;
}

static void add_to_wire(WireLog *wire, GArray *lines, const Trip *trip)
{
    const LoadRequest *request = trip->request;
    WireRequest *sent = wire_log_add_request(wire, request->method, request->url);
    sent->connection = choose_connection(wire, lines, trip);
    sent->stream = trip_is_multiplexed(trip) ? 2 * wire->requests->len - 1 : 0;
    sent->status = request->status;
    sent->sent_us = 1000 * request->sent_ms;
    sent->headers_us = 1000 * request->first_byte_ms;
    sent->complete = true;
    /* All at once, so that the recorder's fit finds no pause where the HAR can show none. */
    WireChunk body = {sent->headers_us, (uint32_t)fmax(trip->wire_bytes - (double)request->header_bytes, 0)};
    if (body.bytes)
        g_array_append_val(sent->data, body);
}

static Observation *observe(const Trips *trips)
{
    g_autoptr(GPtrArray) chosen = list_rehearsed(trips);
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(Line));
    g_autoptr(GPtrArray) requests = g_ptr_array_new();
    trips->load->wire = wire_log_new();
    for (guint i = 0; i < chosen->len; i++) {
        add_to_wire(trips->load->wire, lines, chosen->pdata[i]);
        g_ptr_array_add(requests, (void *)((const Trip *)chosen->pdata[i])->request);
    }
    Observation *observation = observation_of_load(&(Load){.requests = requests, .wire = trips->load->wire});
    observation->sees_whole_records = true;
    for (guint i = 0; i < chosen->len; i++) {
        const Trip *trip = chosen->pdata[i];
        ((Exchange *)g_hash_table_lookup(observation->by_request, trip->request))->group = trip->group;
    }
    return observation;
}

static double model_end_ms(const Exchange *exchange)
{
    const GArray *data = exchange->model_data;
    return (data->len ? chunk_at(data, data->len - 1)->at_us : exchange->model_first_byte_us) / 1000;
}

/* Fits the server times, and returns how far off the responses then are, in ms. */
static double rehearse_times(const Network *network, const GPtrArray *observations)
{
    const Observation *observation = observations->pdata[0];
    fit_times(network, observations);
    rehearse(network, observation, INFINITY);
    double error_ms = 0;
    for (guint i = 0; i < observation->exchanges->len; i++) {
        const Exchange *exchange = observation->exchanges->pdata[i];
        double off_ms = fabs(model_end_ms(exchange) - exchange->page->end_ms) +
                        fabs(exchange->model_first_byte_us - exchange->first_byte_us) / 1000;
        error_ms += isnan(off_ms) ? 0 : off_ms;
    }
    return error_ms;
}

/* Headers in a 16 kB record wait for a second window, which a HAR shows as the server's time. So that round trip is
 * the network's or the server's, whichever explains the ends of the downloads better. */
static void choose_records(Network *network, const GPtrArray *observations)
{
    double large_error_ms = rehearse_times(network, observations);
    HostGroup *group = network->groups->pdata[0];
    Fitted size = group->record_bytes, growth = group->records_grow_at_bytes;
    group->record_bytes.value = SMALL_RECORD_BYTES;
    group->records_grow_at_bytes.value = SMALL_RECORDS_FOR_BYTES;
    if (rehearse_times(network, observations) < large_error_ms - group->rtt_ms.value / 2 - NOISE_MS) {
        fitted_set(&group->record_bytes, SMALL_RECORD_BYTES, BASIS_GUESS, "small ones fit the HAR's times better");
        return;
    }
    group->record_bytes = size;
    group->records_grow_at_bytes = growth;
    rehearse_times(network, observations);
}

/* The HAR does not say which part of a body the server held back, only when the last came. */
static const GArray *find_pause(const Trips *trips, const Exchange *exchange)
{
    const LoadRequest *request = exchange->page;
    double receive_ms = request->end_ms - request->first_byte_ms;
    double model_ms = model_end_ms(exchange) - exchange->model_first_byte_us / 1000;
    size_t size = request->body ? g_bytes_get_size(request->body) : 0;
    if (exchange->is_static || !size || !(receive_ms > 2 * model_ms + LEAST_PAUSE_MS))
        return NULL;
    GArray *pauses = g_array_new(FALSE, FALSE, sizeof(Pause));
    g_array_append_vals(pauses, &(Pause){size - 1, receive_ms}, 1);
    g_ptr_array_add(trips->pauses, pauses);
    return pauses;
}

/* Whether a download that began well before its first byte was still going on then. */
static bool was_crowded(const Network *network, const Exchange *exchange)
{
    const GPtrArray *others = exchange->observation->exchanges;
    for (guint i = 0; i < others->len; i++) {
        const Exchange *other = others->pdata[i];
        double link_ms = 8 * (double)other->body_bytes / (1000 * network->bandwidth_mbps.value);
        if (link_ms > LEAST_DOUBT_MS && other->page->first_byte_ms < exchange->page->first_byte_ms - LEAST_DOUBT_MS &&
            other->page->end_ms > exchange->page->first_byte_ms - NOISE_MS)
            return true;
    }
    return false;
}

static ServerTimes times_of(const Network *network, Trips *trips, const Trip *trip, const Exchange *exchange)
{
    const HarEntry *entry = trip->entry;
    ServerTimes times = {.server_ms = NAN, .encoded_bytes = (int64_t)fmax(entry->encoded_bytes, 0), .hints_ms = NAN};
    if (exchange) {
        times.server_ms = exchange->server_us / 1000;
        times.idle = exchange->idle;
        trips->doubtful_waits +=
            exchange->shows_server && times.server_ms > LEAST_DOUBT_MS && was_crowded(network, exchange);
        times.pauses = find_pause(trips, exchange);
    } else if (trip_is_timed(trip)) {
        double rtt_ms = trip->group ? trip->group->rtt_ms.value : network_rtt_ms(network);
        times.server_ms = fmax(entry->timings.wait_ms - rtt_ms, 0);
    }
    return times;
}

GArray *import_fit_waits(Network *network, Trips *trips)
{
    g_autoptr(GPtrArray) observations = g_ptr_array_new_with_free_func((GDestroyNotify)observation_free);
    Observation *observation = observe(trips);
    g_ptr_array_add(observations, observation);
    if (observation->exchanges->len)
        choose_records(network, observations);
    GArray *times = g_array_new(FALSE, FALSE, sizeof(ServerTimes));
    for (guint i = 0; i < trips->list->len; i++) {
        const Trip *trip = trip_at(trips, i);
        if (!trip->request)
            continue;
        ServerTimes one = times_of(network, trips, trip, g_hash_table_lookup(observation->by_request, trip->request));
        g_array_append_val(times, one);
    }
    return times;
}
