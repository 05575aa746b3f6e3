/* The link, from when packets arrived. Packets that were queued at the bottleneck arrive at its rate, so the spacing
 * within unbroken trains gives the capacity even where TCP never fills it. */
#include "base/samples.h"
#include "recorder/fit/queue.h"
#include "recorder/fit/steps.h"
#include "shaper/units.h"

#include <math.h>

enum {
    TRAIN_PACKETS = 8,
    JITTER_US = 400,
    TRAIN_US = 40000,
    LEAST_TRAIN_US = 1000,
    TRAIN_WEIGHT_US = 5000,
    LEAST_FILE_BYTES = 8000
};

static const Arrival *arrival_at(const Observation *observation, guint index)
{
    return &g_array_index(observation->arrivals, Arrival, index);
}

/* A gap that is well above the usual one between full packets means that the link fell idle. A wireless link sends in
 * bursts a few ms apart, which only a `strict` reading takes for idling. */
static double idle_gap_us(const Observation *observation, bool strict)
{
    g_autoptr(GArray) gaps = samples_new();
    for (guint i = 1; i < observation->arrivals->len; i++)
        if (arrival_at(observation, i - 1)->link_bytes >= SEGMENT_BYTES &&
            arrival_at(observation, i)->link_bytes >= SEGMENT_BYTES)
            samples_add(gaps, arrival_at(observation, i)->at_us - arrival_at(observation, i - 1)->at_us);
    return strict ? 1.5 * samples_median(gaps) + JITTER_US : fmax(3 * samples_median(gaps), 3000);
}

/* Adds the rate of each train, a longer one several times. */
static void add_train_rates(GArray *rates, const Observation *observation, bool strict)
{
    double gap_us = idle_gap_us(observation, strict);
    for (guint first = 0, last = 1; last < observation->arrivals->len; last++) {
        const Arrival *start = arrival_at(observation, first), *end = arrival_at(observation, last);
        if (end->at_us - arrival_at(observation, last - 1)->at_us > gap_us) {
            first = last;
            continue;
        }
        double bytes = end->link_bytes_so_far - start->link_bytes_so_far, span_us = end->at_us - start->at_us;
        bool breaks =
            last + 1 == observation->arrivals->len || arrival_at(observation, last + 1)->at_us - end->at_us > gap_us;
        if (bytes < TRAIN_PACKETS * SEGMENT_BYTES || span_us < (breaks ? LEAST_TRAIN_US : TRAIN_US))
            continue;
        for (int weight = 0; weight <= MIN(span_us, TRAIN_US) / TRAIN_WEIGHT_US; weight++)
            samples_add(rates, 8 * bytes / span_us);
        first = last;
    }
}

/* The usual rate over the second half of the probe, when slow start is over. */
static double sustained_mbps(const Observation *probe, double rtt_us)
{
    double start_us = arrival_at(probe, 0)->at_us, end_us = arrival_at(probe, probe->arrivals->len - 1)->at_us;
    double window_us = fmin(fmax(250000, 1.5 * rtt_us), (end_us - start_us) / 4);
    g_autoptr(GArray) rates = samples_new();
    for (int step = 0; step < 50; step++) {
        double to_us = end_us - step * ((end_us - start_us) / 2 - window_us) / 50;
        samples_add(rates, observation_rate_mbps(probe, to_us - window_us, to_us));
    }
    return samples_median(rates);
}

static uint64_t largest_file_bytes(const Observation *probe)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < probe->exchanges->len; i++)
        bytes = MAX(bytes, ((const Exchange *)probe->exchanges->pdata[i])->whole_bytes);
    return bytes;
}

static void set_from_probe(Fitted *bandwidth, const Observation *probe, double rtt_us)
{
    g_autoptr(GArray) trains = samples_new();
    g_autoptr(GArray) tight_trains = samples_new();
    add_train_rates(trains, probe, false);
    add_train_rates(tight_trains, probe, true);
    double megabytes = observation_link_bytes(probe, INFINITY) / 1e6;
    double sustained = sustained_mbps(probe, rtt_us), train = samples_median(trains);
    double fast_train = fmax(samples_quantile(trains, 0.75), samples_median(tight_trains));
    bool steady = samples_quantile(trains, 0.75) - samples_quantile(trains, 0.25) < 0.05 * train;
    bool filled = fabs(sustained - train) < 0.12 * train || probe_standing_queue_ms(probe) > 5 + rtt_us / 10000;
    if (largest_file_bytes(probe) < LEAST_FILE_BYTES)
        fitted_set(bandwidth, fmax(sustained, fast_train), BASIS_LOWER_BOUND,
                   "the site's largest file is too small for Chrome to be sure of filling the link with it");
    else if (steady && train > 0.88 * sustained && (!filled || train < 1.3 * sustained))
        fitted_set(bandwidth, train, BASIS_MEASURED, "packet spacing over the probe's %.1f MB, which held %.1f Mbit/s",
                   megabytes, sustained);
    else if (filled)
        fitted_set(bandwidth, sustained, BASIS_MEASURED, "the rate that the probe held, over %.1f MB", megabytes);
    else if (fast_train > sustained)
        fitted_set(bandwidth, fast_train, BASIS_GUESS,
                   "packet spacing; the probe held only %.1f Mbit/s and did not fill the link", sustained);
    else if (sustained > 0)
        fitted_set(bandwidth, sustained, BASIS_LOWER_BOUND, "the probe's %.1f MB did not fill the link", megabytes);
}

/* The link is at least as fast as the page's fastest download, waiting included. */
static double fastest_download_mbps(const GPtrArray *observations)
{
    double mbps = 0;
    for (guint o = 0; o < observations->len; o++) {
        const Observation *observation = observations->pdata[o];
        for (guint i = 0; i < observation->exchanges->len; i++) {
            const Exchange *exchange = observation->exchanges->pdata[i];
            double took_us = chunks_time_us(exchange->wire->data, exchange->body_bytes) - exchange->wire->sent_us;
            mbps = fmax(mbps, 8 * (double)exchange->body_bytes / took_us);
        }
    }
    return mbps;
}

static void set_from_page(Fitted *bandwidth, const GPtrArray *observations, double least_mbps)
{
    g_autoptr(GArray) trains = samples_new();
    for (guint o = 0; o < observations->len; o++)
        add_train_rates(trains, observations->pdata[o], false);
    if (samples_median(trains) >= least_mbps)
        fitted_set(bandwidth, samples_median(trains), BASIS_GUESS,
                   "packet spacing in the page's own bursts, with no probe to confirm it");
    else if (least_mbps > bandwidth->value || trains->len)
        fitted_set(bandwidth, least_mbps, BASIS_LOWER_BOUND, "the page's fastest download");
    else
        fitted_set(bandwidth, bandwidth->value, BASIS_GUESS, "the page is too small to show it");
}

/* The ClientHello is the one large thing that every load sends. Its answer comes later than a connect's by the time
 * that it takes on the uplink, and by the server's work, which cannot be told apart. */
static void fit_uplink(Network *network, const GPtrArray *observations)
{
    double mbps = network->bandwidth_mbps.value, hello_bits = 0;
    g_autoptr(GArray) extras_us = samples_new();
    for (guint o = 0; o < observations->len; o++) {
        const Observation *observation = observations->pdata[o];
        for (guint i = 0; i < observation->openers->len; i++) {
            const Exchange *opener = observation->openers->pdata[i];
            const WireConnection *connection = opener->wire->connection;
            bool direct =
                connection->connect_end_us - connection->connect_start_us > opener->group->rtt_ms.value * 1000 / 2;
            const WireChunk *answer = hello_answer(connection);
            if (!direct || !answer || opener->group != network->groups->pdata[0])
                continue;
            hello_bits = 8 * link_bytes_of(connection->hello_bytes);
            samples_add(extras_us, answer->at_us - connection->hello_us - 8 * link_bytes_of(answer->bytes) / mbps -
                                       opener->group->rtt_ms.value * 1000);
        }
    }
    double extra_us = samples_quantile(extras_us, 0.25),
           spread_us = samples_median(extras_us) - samples_quantile(extras_us, 0);
    if (spread_us < extra_us && hello_bits / extra_us > mbps / 20)
        fitted_set(&network->uplink_mbps, hello_bits / extra_us, BASIS_LOWER_BOUND,
                   "the ClientHello took %.1f ms longer than a connect, over %u handshakes", extra_us / 1000,
                   extras_us->len);
    else
        fitted_set(&network->uplink_mbps, mbps / 3, BASIS_GUESS,
                   "a third of the bandwidth; the handshakes do not show it");
}

void fit_link(Network *network, const GPtrArray *observations)
{
    const Observation *probe = observations->len ? observations->pdata[observations->len - 1] : NULL;
    double least_mbps = fastest_download_mbps(observations);
    if (probe && probe->is_probe && !probe->is_survey && probe->arrivals->len > TRAIN_PACKETS) {
        double rtt_us = ((Exchange *)probe->openers->pdata[0])->group->rtt_ms.value * 1000;
        set_from_probe(&network->bandwidth_mbps, probe, rtt_us);
        if (least_mbps > 1.1 * network->bandwidth_mbps.value)
            fitted_set(&network->bandwidth_mbps, least_mbps, BASIS_LOWER_BOUND,
                       "the page's fastest download; the probe's server gave only %.1f Mbit/s",
                       network->bandwidth_mbps.value);
        else
            fit_queue(network, probe, rtt_us);
    }
    if (!network->bandwidth_mbps.evidence)
        set_from_page(&network->bandwidth_mbps, observations, least_mbps);
    fit_uplink(network, observations);
}
