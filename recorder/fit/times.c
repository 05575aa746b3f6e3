/* A response's wait is the round trip, the server's time, and queueing behind other responses. A replay adds the first
 * and the last again, so a rehearsal takes them out here. */
#include "base/interrupt.h"
#include "base/samples.h"
#include "recorder/fit/rehearsal.h"
#include "recorder/fit/steps.h"
#include "shaper/units.h"

#include <math.h>

enum { REFINEMENTS = 10, CROWD = 4, LEAST_PAUSE_US = 15000, MOST_PAUSES = 200 };

static double rtt_us(const Exchange *exchange)
{
    return exchange->group->rtt_ms.value * 1000;
}

static double most_server_us(const Exchange *exchange)
{
    return fmax(exchange->first_byte_us - exchange->wire->sent_us - rtt_us(exchange), 0);
}

static double model_queueing_us(const Exchange *exchange)
{
    return exchange->model_first_byte_us - exchange->wire->sent_us - rtt_us(exchange) - exchange->server_us;
}

/* The model is not exact, and is less so the longer a response queues. */
static double doubt_us(double queueing_us)
{
    return 5000 + queueing_us / 4;
}

static double least_of(GHashTable *least_us, const Exchange *exchange)
{
    const GArray *samples = g_hash_table_lookup(least_us, exchange->group);
    return samples ? g_array_index(samples, double, 0) : 0;
}

/* Deep in a burst of requests, Chrome itself is late in reading each answer, and a replay's Chrome will be again. */
static bool is_in_a_crowd(const GPtrArray *exchanges, guint index)
{
    const Exchange *exchange = exchanges->pdata[index];
    guint waiting = 0;
    for (guint i = index > 2 * CROWD ? index - 2 * CROWD : 0; i < index; i++)
        waiting += ((const Exchange *)exchanges->pdata[i])->wire->headers_us > exchange->wire->sent_us;
    return exchange->is_static && waiting >= CROWD;
}

/* A response that queued shows only an upper bound of its server's time. If the queue explains its wait, it is taken to
 * have been as quick as the server's files are; that is right for a file, and the least that can be said of a call. */
static void fit_run(const Network *network, const Observation *observation, GHashTable *least_us)
{
    const GPtrArray *exchanges = observation->exchanges;
    for (guint i = 0; i < exchanges->len; i++) {
        Exchange *exchange = exchanges->pdata[i];
        exchange->server_us = least_of(least_us, exchange);
    }
    rehearse(network, observation, INFINITY);

    double unqueued_us =
        3000 + 8 * PACKET_BYTES * (1.5 / network->bandwidth_mbps.value + 0.6 / network->uplink_mbps.value);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = 0; i < exchanges->len; i++) {
        Exchange *exchange = exchanges->pdata[i];
        double queueing_us = model_queueing_us(exchange);
        exchange->idle = queueing_us < unqueued_us && !is_in_a_crowd(exchanges, i);
        double unexplained_us = exchange->first_byte_us - exchange->model_first_byte_us;
        exchange->shows_server =
            exchange->idle || unexplained_us > doubt_us(queueing_us) + (exchange->is_static ? rtt_us(exchange) : 0);
        if (exchange->shows_server) {
            exchange->server_us = most_server_us(exchange);
            g_ptr_array_add(open, exchange);
        }
    }
    for (int round = 0; round < REFINEMENTS; round++) {
        rehearse(network, observation, INFINITY);
        for (guint i = 0; i < open->len; i++) {
            Exchange *exchange = open->pdata[i];
            double early_us = exchange->first_byte_us - exchange->model_first_byte_us;
            /* While a queue grows, a later response also waits longer, and whole steps would overshoot. */
            double step_us = exchange->idle ? early_us : early_us / 2;
            if (!isnan(step_us))
                exchange->server_us = fmin(fmax(exchange->server_us + step_us, 0), most_server_us(exchange));
        }
    }
}

/* Group -> the median server time of its files on an idle link, as an array of one. */
static GHashTable *file_times(const GPtrArray *observations)
{
    GHashTable *times = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint o = 0; o < observations->len; o++) {
        const Observation *observation = observations->pdata[o];
        for (guint i = 0; !observation->is_probe && i < observation->exchanges->len; i++) {
            const Exchange *exchange = observation->exchanges->pdata[i];
            if (!exchange->is_static || !exchange->idle)
                continue;
            if (!g_hash_table_contains(times, exchange->group))
                g_hash_table_insert(times, exchange->group, samples_new());
            samples_add(g_hash_table_lookup(times, exchange->group), exchange->server_us);
        }
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, times);
    for (GArray *samples; g_hash_table_iter_next(&each, NULL, (void **)&samples);)
        g_array_index(samples, double, 0) = samples_median(samples);
    return times;
}

/* Follows a body through its decoder, which may run long after the bytes came. */
typedef struct {
    const WireRequest *wire;
    guint encoded, decoded;
    uint64_t encoded_bytes, decoded_bytes;
} Decoding;

/* What the first `bytes` on the wire decode to. `bytes` must not go down from call to call. */
static uint64_t decoded_offset(Decoding *at, uint64_t bytes)
{
    const GArray *encoded = at->wire->encoded, *decoded = at->wire->decoded;
    for (; at->encoded < encoded->len; at->encoded++) {
        double next_us = at->encoded + 1 < encoded->len ? chunk_at(encoded, at->encoded + 1)->at_us : INFINITY;
        uint64_t taken = chunk_at(encoded, at->encoded)->bytes, given = 0;
        guint end = at->decoded;
        for (; end < decoded->len && chunk_at(decoded, end)->at_us < next_us; end++)
            given += chunk_at(decoded, end)->bytes;
        if (at->encoded_bytes + taken > bytes)
            return at->decoded_bytes + given * (bytes - at->encoded_bytes) / taken;
        at->encoded_bytes += taken;
        at->decoded_bytes += given;
        at->decoded = end;
    }
    return encoded->len ? at->decoded_bytes : bytes;
}

/* A pause is a gap in a body, after which the bytes come later than the network would have brought them. */
static void find_pauses(Exchange *exchange)
{
    const GArray *data = exchange->wire->data, *model = exchange->model_data;
    uint64_t arrived_bytes = 0, model_bytes = 0;
    Decoding decoding = {.wire = exchange->wire};
    double explained_us = 0, previous_us = exchange->wire->headers_us;
    for (guint i = 0, m = 0; !exchange->is_static && model->len && i < data->len; i++) {
        double at_us = chunk_at(data, i)->at_us, gap_us = at_us - previous_us;
        previous_us = at_us;
        arrived_bytes += chunk_at(data, i)->bytes;
        while (model_bytes < arrived_bytes && m < model->len)
            model_bytes += chunk_at(model, m++)->bytes;
        double model_us = chunk_at(model, m - 1)->at_us, late_us = at_us - model_us;
        if (gap_us < LEAST_PAUSE_US ||
            late_us - explained_us < LEAST_PAUSE_US + doubt_us(model_us - exchange->model_first_byte_us))
            continue;
        explained_us = late_us;
        /* The bytes after the pause need their own time on the link again. */
        double transfer_us =
            fmin(model_us - exchange->model_first_byte_us, gap_us) * chunk_at(data, i)->bytes / (double)model_bytes;
        if (!exchange->pauses) {
            exchange->pauses = g_array_new(FALSE, FALSE, sizeof(Pause));
            exchange->held_bytes = exchange->body_bytes - arrived_bytes + chunk_at(data, i)->bytes;
        }
        GArray *pauses = exchange->pauses;
        Pause pause = {decoded_offset(&decoding, arrived_bytes - chunk_at(data, i)->bytes),
                       (at_us - transfer_us - exchange->first_byte_us) / 1000};
        Pause *last = pauses->len ? &g_array_index(pauses, Pause, pauses->len - 1) : NULL;
        if (last && (last->offset_bytes == pause.offset_bytes || pauses->len == MOST_PAUSES))
            last->at_ms = pause.at_ms;
        else
            g_array_append_val(pauses, pause);
    }
}

static void forget_pauses(void *data, G_GNUC_UNUSED void *unused)
{
    Exchange *exchange = data;
    g_clear_pointer(&exchange->pauses, g_array_unref);
    exchange->held_bytes = 0;
}

/* The first pass finds the pauses and the files' usual time, and the second builds on both. */
void fit_times(const Network *network, const GPtrArray *observations)
{
    g_autoptr(GHashTable) least_us = g_hash_table_new(NULL, NULL);
    for (int pass = 0; pass < 2; pass++) {
        for (guint o = 0; o < observations->len && !interrupt_signal(); o++) {
            const Observation *observation = observations->pdata[o];
            if (observation->is_probe)
                continue;
            if (pass == 0)
                g_ptr_array_foreach(observation->exchanges, forget_pauses, NULL);
            fit_run(network, observation, least_us);
            for (guint i = 0; pass == 0 && i < observation->exchanges->len; i++)
                find_pauses(observation->exchanges->pdata[i]);
        }
        g_hash_table_unref(least_us);
        least_us = file_times(observations);
    }
    for (guint o = 0; o < observations->len; o++) {
        const Observation *observation = observations->pdata[o];
        for (guint i = 0; i < observation->exchanges->len; i++) {
            Exchange *exchange = observation->exchanges->pdata[i];
            exchange->usual_server_us = least_of(least_us, exchange);
            if (!exchange->shows_server)
                exchange->server_us = exchange->usual_server_us;
        }
    }
}
