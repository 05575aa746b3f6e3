/* How a server sends shows only in when its bytes arrive. So each candidate is rehearsed, and the likeliest of those
 * that come about as close as the best is kept. */
#include "base/interrupt.h"
#include "base/samples.h"
#include "recorder/fit/rehearsal.h"
#include "recorder/fit/steps.h"
#include "shaper/link.h"

#include <math.h>

enum {
    MOST_GROUPS = 12,       /* that are searched: those that sent enough, in the order first used */
    LEAST_BYTES = 16000,    /* a smaller transfer fits in any first window */
    PROBE_ROUND_TRIPS = 10, /* after them the probe is no longer like a page load */
    PAGE_BYTES = 6000000,   /* a larger page shows nothing more, and takes long to rehearse */
    MOST_OVERTAKEN = 200,   /* requests that are looked back over */
    QUEUE_STEPS = 64,
    SHORTEST_QUEUE_MS = 8,
    KERNEL_FIRST_BYTES = 32000, /* what Linux takes beyond the first window */
    TUNED_BUFFER_BYTES = 3000,
    TUNED_UNTIL_SEGMENTS = 46, /* H2O gives up its small buffer at a window of 64 kB */
};
#define PROBE_WEIGHT 0.2

/* How many times better a value must be to count as shown, and to be chosen over a likelier one. */
#define SHOWN_MARGIN 1.2
#define SURPRISE_MARGIN 1.6

typedef struct {
    double initial_window, congestion, order, send_buffer_bytes, buffer_grows_at;
} Sender;

typedef struct {
    Network *network;
    const GPtrArray *observations;
    HostGroup *group;
} Search;

static Sender sender_of(const HostGroup *group)
{
    return (Sender){group->initial_window.value, group->congestion.value, group->order.value,
                    group->send_buffer_bytes.value, group->buffer_grows_at.value};
}

static void apply(HostGroup *group, Sender sender)
{
    group->initial_window.value = sender.initial_window;
    group->congestion.value = sender.congestion;
    group->order.value = sender.order;
    group->send_buffer_bytes.value = sender.send_buffer_bytes;
    group->buffer_grows_at.value = sender.buffer_grows_at;
}

static bool counts(const Exchange *exchange, const HostGroup *group)
{
    return exchange->group == group && exchange->is_static && exchange->whole_bytes > 1;
}

static double horizon_us(const Search *search, const Observation *observation)
{
    const HostGroup *group = search->group;
    for (guint i = 0; observation->is_probe && i < observation->exchanges->len; i++) {
        const Exchange *exchange = observation->exchanges->pdata[i];
        if (counts(exchange, group))
            return fmin(exchange->wire->sent_us + PROBE_ROUND_TRIPS * fmax(group->rtt_ms.value, 20) * 1000,
                        g_array_index(observation->arrivals, Arrival, observation->arrivals->len - 1).at_us);
    }
    for (guint i = 0; !observation->is_probe && i < observation->arrivals->len; i++)
        if (g_array_index(observation->arrivals, Arrival, i).link_bytes_so_far > PAGE_BYTES)
            return g_array_index(observation->arrivals, Arrival, i).at_us;
    return observation->is_probe ? 0 : INFINITY;
}

/* The mean distance between model and recording at points along each of the group's files. */
static double run_error_ms(const Search *search, const Observation *observation)
{
    static const double shares[] = {0, 0.1, 0.25, 0.5, 1};
    double until_us = horizon_us(search, observation), total_us = 0;
    if (until_us == 0 || interrupt_signal())
        return NAN;
    rehearse(search->network, observation, until_us);
    guint points = 0;
    for (guint i = 0; i < observation->exchanges->len; i++) {
        const Exchange *exchange = observation->exchanges->pdata[i];
        for (size_t s = 0; counts(exchange, search->group) && s < G_N_ELEMENTS(shares); s++) {
            uint64_t bytes = (uint64_t)fmax(shares[s] * (double)exchange->whole_bytes, 1);
            double seen_us = fmin(chunks_time_us(exchange->wire->data, bytes), until_us);
            double model_us = fmin(chunks_time_us(exchange->model_data, bytes), until_us);
            if (isfinite(seen_us - model_us) && fmin(seen_us, model_us) < until_us) {
                total_us += fabs(seen_us - model_us);
                points++;
            }
        }
    }
    return points ? total_us / points / 1000 : NAN;
}

static double error_ms(const Search *search)
{
    g_autoptr(GArray) runs = samples_new();
    double probe_ms = 0;
    for (guint o = 0; o < search->observations->len; o++) {
        const Observation *observation = search->observations->pdata[o];
        if (observation->is_probe)
            probe_ms = fmax(run_error_ms(search, observation), 0);
        else
            samples_add(runs, run_error_ms(search, observation));
    }
    return (fmax(samples_median(runs), 0) + PROBE_WEIGHT * probe_ms) / (1 + PROBE_WEIGHT);
}

static bool about_as_good(double error, double best, double margin)
{
    return error <= margin * best + 0.5;
}

/* Keeps the first of `candidates` that is about as good as the best. Returns its index. */
static size_t choose(const Search *search, const Sender *candidates, double *errors_ms, size_t count)
{
    double best_ms = INFINITY;
    for (size_t i = 0; i < count; i++) {
        apply(search->group, candidates[i]);
        best_ms = fmin(best_ms, errors_ms[i] = error_ms(search));
    }
    size_t chosen = 0;
    while (chosen + 1 < count && !about_as_good(errors_ms[chosen], best_ms, SURPRISE_MARGIN))
        chosen++;
    apply(search->group, candidates[chosen]);
    return chosen;
}

/* `rival_ms` is the error of the best candidate that differs in what `fitted` stands for. */
static void explain(Fitted *fitted, double error, double rival_ms)
{
    bool shown = !about_as_good(rival_ms, error, SHOWN_MARGIN);
    fitted_set(fitted, fitted->value, shown ? BASIS_MEASURED : BASIS_GUESS,
               shown ? "arrivals are modelled to %.1f ms, against %.1f ms for the next best"
                     : "arrivals are modelled to %.1f ms, and to %.1f ms otherwise",
               error, rival_ms);
}

static void choose_window(const Search *search)
{
    static const double windows[] = {10, 32, 16, 20, 4, 24, 46, 64, 100, 1000};
    Sender candidates[2 * G_N_ELEMENTS(windows)];
    double errors_ms[G_N_ELEMENTS(candidates)], other_window_ms = INFINITY, other_control_ms = INFINITY;
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        candidates[i] = sender_of(search->group);
        candidates[i].initial_window = windows[i / 2];
        if (i % 2)
            candidates[i].congestion = candidates[i].congestion == CONGESTION_BBR ? CONGESTION_CUBIC : CONGESTION_BBR;
    }
    size_t chosen = choose(search, candidates, errors_ms, G_N_ELEMENTS(candidates));
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        if (i / 2 != chosen / 2)
            other_window_ms = fmin(other_window_ms, errors_ms[i]);
        if (i % 2 != chosen % 2)
            other_control_ms = fmin(other_control_ms, errors_ms[i]);
    }
    explain(&search->group->initial_window, errors_ms[chosen], other_window_ms);
    if (chosen % 2 || search->group->congestion.basis != BASIS_MEASURED)
        explain(&search->group->congestion, errors_ms[chosen], other_control_ms);
}

/* A server that keeps its TLS records small was tuned for latency, and so most likely keeps its buffer small too. */
static void add_candidates(GArray *candidates, const HostGroup *group, bool heeds_priority)
{
    static const double buffers[][2] = {{KERNEL_FIRST_BYTES, 0},           {TUNED_BUFFER_BYTES, TUNED_UNTIL_SEGMENTS},
                                        {TUNED_BUFFER_BYTES, GROWS_NEVER}, {16 << 10, GROWS_NEVER},
                                        {64 << 10, GROWS_NEVER},           {128 << 10, GROWS_NEVER}};
    bool tuned = group->record_bytes.value < RECORD_MOST_BYTES;
    const double orders[] = {tuned ? ORDER_PRIORITY : ORDER_FIRST_PRIORITY,
                             tuned ? ORDER_FIRST_PRIORITY : ORDER_PRIORITY, ORDER_ARRIVAL, ORDER_INTERLEAVED};
    for (size_t b = 0; b < G_N_ELEMENTS(buffers); b++) {
        const double *buffer = buffers[tuned && b < 2 ? 1 - b : b];
        for (size_t o = 0; o < G_N_ELEMENTS(orders); o++) {
            Sender sender = {group->initial_window.value, group->congestion.value, orders[o], buffer[0], buffer[1]};
            if (!heeds_priority || orders[o] <= ORDER_FIRST_PRIORITY)
                g_array_append_val(candidates, sender);
        }
    }
}

static double end_us(const Exchange *exchange)
{
    const GArray *data = exchange->wire->data;
    return exchange->body_bytes == exchange->whole_bytes && data->len ? chunk_at(data, data->len - 1)->at_us : INFINITY;
}

static int weight_of(const Exchange *exchange, bool last)
{
    const GArray *said = exchange->wire->priorities;
    return said->len ? g_array_index(said, WirePriority, last ? said->len - 1 : 0).weight : 0;
}

/* Only a server that heeds priorities finishes an urgent file ahead of one that is no larger and was ready before. */
static bool overtakes(const Exchange *urgent, const Exchange *other)
{
    return other->wire->connection == urgent->wire->connection && weight_of(urgent, false) > weight_of(other, true) &&
           other->whole_bytes <= urgent->whole_bytes && other->wire->headers_us < urgent->wire->headers_us &&
           end_us(urgent) < end_us(other);
}

static bool saw_overtaking(const Search *search)
{
    for (guint o = 0; o < search->observations->len; o++) {
        const GPtrArray *exchanges = ((const Observation *)search->observations->pdata[o])->exchanges;
        for (guint i = 0; i < exchanges->len; i++)
            for (guint k = i > MOST_OVERTAKEN ? i - MOST_OVERTAKEN : 0;
                 counts(exchanges->pdata[i], search->group) && k < i; k++)
                if (counts(exchanges->pdata[k], search->group) && overtakes(exchanges->pdata[i], exchanges->pdata[k]))
                    return true;
    }
    return false;
}

static void choose_order(const Search *search)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Sender));
    bool overtaken = saw_overtaking(search);
    if (host_group_speaks(search->group, "http/1.1")) {
        Fitted *moot[] = {&search->group->order, &search->group->send_buffer_bytes, &search->group->buffer_grows_at};
        for (size_t i = 0; i < G_N_ELEMENTS(moot); i++)
            fitted_set(moot[i], moot[i]->value, BASIS_MEASURED, "of no account, with one response at a time");
        return;
    }
    add_candidates(list, search->group, overtaken);
    const Sender *candidates = (const Sender *)(void *)list->data;
    g_autofree double *errors_ms = g_new(double, list->len);
    size_t chosen = choose(search, candidates, errors_ms, list->len);
    double other_order_ms = INFINITY, other_buffer_ms = INFINITY;
    for (size_t i = 0; i < list->len; i++) {
        if ((candidates[i].order <= ORDER_FIRST_PRIORITY) != (candidates[chosen].order <= ORDER_FIRST_PRIORITY))
            other_order_ms = fmin(other_order_ms, errors_ms[i]);
        if (candidates[i].send_buffer_bytes != candidates[chosen].send_buffer_bytes ||
            candidates[i].buffer_grows_at != candidates[chosen].buffer_grows_at)
            other_buffer_ms = fmin(other_buffer_ms, errors_ms[i]);
    }
    if (overtaken)
        fitted_set(&search->group->order, candidates[chosen].order, BASIS_MEASURED,
                   "an urgent file overtook an earlier one");
    else
        explain(&search->group->order, errors_ms[chosen], other_order_ms);
    explain(&search->group->send_buffer_bytes, errors_ms[chosen], other_buffer_ms);
    explain(&search->group->buffer_grows_at, errors_ms[chosen], other_buffer_ms);
}

/* Which packets a queue drops depends on its exact length, which pings only bracket. Where a load or the probe lost
 * some, the lengths that lose the same ones stand out, and the middle one of them is kept. */
static void refine_queue(const Search *search)
{
    Fitted *queue = &search->network->queue_ms;
    Fitted seen = *queue;
    double usual_ms = error_ms(search), errors_ms[QUEUE_STEPS], lengths_ms[QUEUE_STEPS], best_ms = INFINITY;
    double least_ms = seen.basis == BASIS_GUESS ? SHORTEST_QUEUE_MS : 0.9 * seen.value;
    double most_ms = seen.basis == BASIS_MEASURED ? 1.2 * seen.value + 15 : 3 * seen.value + 15;
    for (int i = 0; i < QUEUE_STEPS; i++) {
        lengths_ms[i] = least_ms * pow(most_ms / least_ms, (double)i / (QUEUE_STEPS - 1));
        *queue = (Fitted){lengths_ms[i], BASIS_MEASURED, seen.evidence};
        best_ms = fmin(best_ms, errors_ms[i] = error_ms(search));
    }
    *queue = seen;
    g_autoptr(GArray) good_ms = samples_new();
    for (int i = 0; i < QUEUE_STEPS; i++)
        if (errors_ms[i] <= 1.05 * best_ms)
            samples_add(good_ms, lengths_ms[i]);
    /* Pings can miss an overflow, but a deep queue would have grown under the probe. */
    bool expected = seen.basis == BASIS_MEASURED ||
                    (seen.basis == BASIS_LOWER_BOUND && seen.value < search->group->rtt_ms.value / 2);
    if (!about_as_good(usual_ms, best_ms, expected ? SHOWN_MARGIN : SURPRISE_MARGIN))
        fitted_set(
            queue, g_array_index(good_ms, double, good_ms->len / 2), BASIS_MEASURED,
            "the length that drops what was dropped: arrivals are modelled to %.1f ms, against %.1f ms at %.0f ms",
            best_ms, usual_ms, network_queue_ms(search->network));
}

/* A file that queued is given the usual server time, so that a wrong candidate cannot hide its error there. */
static uint64_t prepare_files(const HostGroup *group, const GPtrArray *observations)
{
    uint64_t most_bytes = 0;
    for (guint o = 0; o < observations->len; o++) {
        const Observation *observation = observations->pdata[o];
        uint64_t bytes = 0;
        for (guint i = 0; i < observation->exchanges->len; i++) {
            Exchange *exchange = observation->exchanges->pdata[i];
            bytes += counts(exchange, group) ? exchange->body_bytes : 0;
            if (exchange->group == group && exchange->is_static && !exchange->idle)
                exchange->server_us = exchange->usual_server_us;
        }
        most_bytes = MAX(most_bytes, bytes);
    }
    return most_bytes;
}

void fit_senders(Network *network, const GPtrArray *observations)
{
    g_autoptr(GPtrArray) searched = g_ptr_array_new();
    const HostGroup *largest = NULL;
    uint64_t largest_bytes = 0;
    for (guint g = 0; g < network->groups->len; g++) {
        HostGroup *group = network->groups->pdata[g];
        g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Sender));
        add_candidates(candidates, group, false);
        apply(group, g_array_index(candidates, Sender, 0));
        uint64_t bytes = prepare_files(group, observations);
        if (bytes < LEAST_BYTES || searched->len == MOST_GROUPS)
            continue;
        g_ptr_array_add(searched, group);
        largest = bytes > largest_bytes ? group : largest;
        largest_bytes = MAX(largest_bytes, bytes);
    }
    /* The servers share the link and each choice bears on the next, so all are made twice. */
    for (guint step = 0; step < 2 * searched->len; step++) {
        Search search = {network, observations, searched->pdata[step % searched->len]};
        choose_order(&search);
        if (search.group == largest && network->loss_percent.value == 0)
            refine_queue(&search);
        choose_window(&search);
    }
}
