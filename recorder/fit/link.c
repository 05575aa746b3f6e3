/* The link, from when packets arrived. Packets that were queued at the bottleneck arrive at its rate, so the spacing
 * within unbroken trains gives the capacity even where TCP never fills it. */
#include "base/samples.h"
#include "recorder/fit/steps.h"
#include "shaper/units.h"

#include <math.h>

enum { TRAIN_PACKETS = 8, TRAIN_US = 40000, LEAST_TRAIN_US = 1000, TRAIN_WEIGHT_US = 5000, LEAST_RANDOM_LOSSES = 3 };

static const Arrival *arrival_at(const Observation *observation, guint index)
{
    return &g_array_index(observation->arrivals, Arrival, index);
}

static double rate_mbps(const Observation *observation, double from_us, double to_us)
{
    return 8 * (observation_link_bytes(observation, to_us) - observation_link_bytes(observation, from_us)) /
           (to_us - from_us);
}

/* A gap that is well above the usual one between full packets means that the link fell idle. */
static double idle_gap_us(const Observation *observation)
{
    g_autoptr(GArray) gaps = samples_new();
    for (guint i = 1; i < observation->arrivals->len; i++)
        if (arrival_at(observation, i - 1)->link_bytes >= SEGMENT_BYTES &&
            arrival_at(observation, i)->link_bytes >= SEGMENT_BYTES)
            samples_add(gaps, arrival_at(observation, i)->at_us - arrival_at(observation, i - 1)->at_us);
    return fmax(3 * samples_median(gaps), 3000);
}

/* Adds the rate of each train, a longer one several times. */
static void add_train_rates(GArray *rates, const Observation *observation)
{
    double gap_us = idle_gap_us(observation);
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
        samples_add(rates, rate_mbps(probe, to_us - window_us, to_us));
    }
    return samples_median(rates);
}

/* The probe's one-byte requests, on a connection of their own, wait in the queue and nowhere else. */
typedef struct {
    GArray *delays_ms;   /* beyond the least */
    GArray *arrivals_us; /* of each */
    double longest_ms;
    double late_median_ms; /* over the second half */
} Pings;

static Pings read_pings(const Observation *probe)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < probe->exchanges->len; i++) {
        const WireRequest *request = ((Exchange *)probe->exchanges->pdata[i])->wire;
        if (request->status == 206)
            g_ptr_array_add(all, (void *)request);
    }
    Pings pings = {samples_new(), samples_new(), 0, 0};
    for (guint i = 1; i + 1 < all->len; i++) {
        /* Answers that come together were held up by a lost packet or a busy Chrome, not by the queue. */
        const WireRequest *before = all->pdata[i - 1], *ping = all->pdata[i], *after = all->pdata[i + 1];
        if (ping->headers_us - before->headers_us < 2000 || after->headers_us - ping->headers_us < 2000)
            continue;
        samples_add(pings.delays_ms, (ping->headers_us - ping->sent_us) / 1000);
        samples_add(pings.arrivals_us, ping->headers_us);
    }
    double least_ms = samples_quantile(pings.delays_ms, 0);
    g_autoptr(GArray) late = samples_new();
    for (guint i = 0; i < pings.delays_ms->len; i++) {
        double delay_ms = g_array_index(pings.delays_ms, double, i) -= least_ms;
        pings.longest_ms = fmax(pings.longest_ms, delay_ms);
        if (2 * i >= pings.delays_ms->len)
            samples_add(late, delay_ms);
    }
    pings.late_median_ms = samples_median(late);
    return pings;
}

static void set_from_probe(Fitted *bandwidth, const Observation *probe, const Pings *pings, double rtt_us)
{
    g_autoptr(GArray) trains = samples_new();
    add_train_rates(trains, probe);
    double megabytes = observation_link_bytes(probe, INFINITY) / 1e6;
    double sustained = sustained_mbps(probe, rtt_us), train = samples_median(trains);
    double fast_train = samples_quantile(trains, 0.75);
    bool steady = fast_train - samples_quantile(trains, 0.25) < 0.05 * train;
    bool filled = fabs(sustained - train) < 0.12 * train || pings->late_median_ms > 5 + rtt_us / 10000;
    if (steady && train > 0.88 * sustained && (!filled || train < 1.3 * sustained))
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

static void set_from_page(Fitted *bandwidth, const GPtrArray *observations)
{
    g_autoptr(GArray) trains = samples_new();
    double least_mbps = 0;
    for (guint o = 0; o < observations->len; o++) {
        const Observation *observation = observations->pdata[o];
        add_train_rates(trains, observation);
        for (guint i = 0; i < observation->exchanges->len; i++) {
            const Exchange *exchange = observation->exchanges->pdata[i];
            double took_us = chunks_time_us(exchange->wire->data, exchange->body_bytes) - exchange->wire->sent_us;
            least_mbps = fmax(least_mbps, 8 * (double)exchange->body_bytes / took_us);
        }
    }
    if (samples_median(trains) >= least_mbps)
        fitted_set(bandwidth, samples_median(trains), BASIS_GUESS,
                   "packet spacing in the page's own bursts, with no probe to confirm it");
    else if (least_mbps > bandwidth->value || trains->len)
        fitted_set(bandwidth, least_mbps, BASIS_LOWER_BOUND, "the page's fastest download");
    else
        fitted_set(bandwidth, bandwidth->value, BASIS_GUESS, "the page is too small to show it");
}

static double ping_delay_ms_at(const Pings *pings, double at_us)
{
    double delay_ms = 0;
    for (guint i = 0; i < pings->delays_ms->len; i++) {
        double previous_ms = delay_ms;
        delay_ms = g_array_index(pings->delays_ms, double, i);
        if (g_array_index(pings->arrivals_us, double, i) >= at_us)
            return fmax(previous_ms, delay_ms);
    }
    return delay_ms;
}

/* After a lost packet its connection is silent for a round trip while others are not, and then what was held behind the
 * hole comes faster than the link could carry it. */
static bool ends_hole(const Observation *probe, const GArray *reads, guint index, double mbps, double rtt_us)
{
    double from_us = chunk_at(reads, index - 1)->at_us, to_us = chunk_at(reads, index)->at_us;
    double packet_us = 8 * PACKET_BYTES / mbps, burst_us = fmax(packet_us, 500);
    return to_us - from_us > fmax(0.5 * rtt_us, 3 * packet_us) && rate_mbps(probe, from_us + 1000, to_us - 1000) > 0 &&
           rate_mbps(probe, to_us - 1, to_us + burst_us) * burst_us / 8 > mbps * burst_us / 4 + 1.5 * PACKET_BYTES;
}

static void fit_queue(Network *network, const Observation *probe, const Pings *pings, double rtt_us)
{
    double mbps = network->bandwidth_mbps.value;
    guint overflows = 0, random_losses = 0;
    for (guint c = 0; c < probe->openers->len; c++) {
        const WireRequest *opener = ((Exchange *)probe->openers->pdata[c])->wire;
        const GArray *reads = opener->connection->reads;
        for (guint i = 1; opener->status != 206 && i < reads->len; i++) {
            if (!ends_hole(probe, reads, i, mbps, rtt_us))
                continue;
            /* A queue overflows when the link is busy, or under the bursts of slow start, which the first loss ends. */
            double at_us = chunk_at(reads, i - 1)->at_us;
            bool busy = rate_mbps(probe, at_us - rtt_us, at_us) > 0.7 * mbps &&
                        ping_delay_ms_at(pings, at_us) > pings->longest_ms / 2;
            *(busy || overflows + random_losses == 0 ? &overflows : &random_losses) += 1;
        }
    }
    double packets = observation_link_bytes(probe, INFINITY) / PACKET_BYTES;
    bool lossy = random_losses >= LEAST_RANDOM_LOSSES && random_losses >= overflows;
    fitted_set(&network->loss_percent, lossy ? 100 * (random_losses + overflows) / packets : 0,
               lossy ? BASIS_GUESS : BASIS_MEASURED,
               "%u of the probe's %.0f packets were lost while the queue was not full", random_losses, packets);
    if (overflows && !lossy)
        fitted_set(&network->queue_ms, pings->longest_ms, BASIS_MEASURED,
                   "the longest of %u delays during the probe, which overflowed it", pings->delays_ms->len);
    else
        fitted_set(&network->queue_ms, pings->longest_ms, BASIS_LOWER_BOUND,
                   "the longest of %u delays during the probe, which did not overflow it", pings->delays_ms->len);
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
            if (!connection->hello_bytes || !connection->reads->len || opener->group != network->groups->pdata[0])
                continue;
            const WireChunk *answer = chunk_at(connection->reads, 0);
            hello_bits = 8 * link_bytes_of(connection->hello_bytes);
            samples_add(extras_us, answer->at_us - connection->hello_us - 8 * link_bytes_of(answer->bytes) / mbps -
                                       opener->group->rtt_ms.value * 1000);
        }
    }
    double extra_us = samples_quantile(extras_us, 0.25),
           spread_us = samples_median(extras_us) - samples_quantile(extras_us, 0);
    if (spread_us < extra_us)
        fitted_set(&network->uplink_mbps, fmax(hello_bits / extra_us, mbps / 20), BASIS_LOWER_BOUND,
                   "the ClientHello took %.1f ms longer than a connect, over %u handshakes", extra_us / 1000,
                   extras_us->len);
    else
        fitted_set(&network->uplink_mbps, mbps / 3, BASIS_GUESS,
                   "a third of the bandwidth; the handshakes do not show it");
}

void fit_link(Network *network, const GPtrArray *observations)
{
    const Observation *probe = observations->len ? observations->pdata[observations->len - 1] : NULL;
    if (probe && probe->is_probe && probe->arrivals->len > TRAIN_PACKETS) {
        double rtt_us = ((Exchange *)probe->openers->pdata[0])->group->rtt_ms.value * 1000;
        Pings pings = read_pings(probe);
        set_from_probe(&network->bandwidth_mbps, probe, &pings, rtt_us);
        if (pings.delays_ms->len > 3)
            fit_queue(network, probe, &pings, rtt_us);
        g_array_unref(pings.delays_ms);
        g_array_unref(pings.arrivals_us);
    }
    if (!network->bandwidth_mbps.evidence)
        set_from_page(&network->bandwidth_mbps, observations);
    fit_uplink(network, observations);
}
