#include "recorder/fit/queue.h"

#include "base/samples.h"
#include "shaper/units.h"

#include <math.h>

enum {
    LEAST_PINGS = 5,
    LEAST_QUEUE_MS = 3,
    LEAST_DRAINED_MS = 20,
    LEAST_RANDOM_LOSSES = 3,
    LEAST_HOLE_US = 16000, /* a shorter silence may be Chrome's, between two pings */
    TOGETHER_US = 1500,
};

static const Exchange *exchange_at(const GPtrArray *exchanges, guint index)
{
    return exchanges->pdata[index];
}

typedef struct {
    double arrived_us;
    double delay_ms; /* beyond the least of all; NAN if it, or one ahead of it, was lost and sent again */
} Ping;

/* A queue grows no faster than time passes, bursts aside, whereas a loss adds at least a round trip at once. */
static GArray *read_pings(const Observation *probe, double rtt_us, double burst_us)
{
    /* The first download met an idle link, which no ping need have done. */
    const Exchange *first = exchange_at(probe->exchanges, 0);
    double least_us = first->first_byte_us - first->wire->sent_us, longest_us = 0, previous_us = NAN;
    for (guint i = 0; i < probe->exchanges->len; i++) {
        const WireRequest *request = exchange_at(probe->exchanges, i)->wire;
        if (exchange_at(probe->exchanges, i)->is_ping)
            least_us = fmin(least_us, request->headers_us - request->sent_us);
    }
    GArray *pings = g_array_new(FALSE, FALSE, sizeof(Ping));
    for (guint i = 0; i < probe->exchanges->len; i++) {
        const WireRequest *request = exchange_at(probe->exchanges, i)->wire;
        if (!exchange_at(probe->exchanges, i)->is_ping)
            continue;
        double delay_us = request->headers_us - request->sent_us - least_us;
        bool lost = delay_us > fmax(longest_us, burst_us) + (request->sent_us - previous_us) + 0.4 * rtt_us;
        longest_us = lost ? longest_us : fmax(longest_us, delay_us);
        previous_us = request->sent_us;
        g_array_append_val(pings, ((Ping){request->headers_us, lost ? NAN : delay_us / 1000}));
    }
    return pings;
}

static bool any_ping(const GArray *pings, double from_us, double to_us)
{
    for (guint i = 0; i < pings->len; i++)
        if (g_array_index(pings, Ping, i).arrived_us >= from_us && g_array_index(pings, Ping, i).arrived_us <= to_us)
            return true;
    return false;
}

/* Pings that come together waited for a lost one, or for Chrome. */
static double delay_quantile_ms(const GArray *pings, double from_us, double to_us, double fraction)
{
    g_autoptr(GArray) delays = samples_new();
    for (guint i = 0; i < pings->len; i++) {
        const Ping *ping = &g_array_index(pings, Ping, i);
        bool held = i + 1 < pings->len && ping[1].arrived_us - ping->arrived_us < TOGETHER_US;
        held |= i > 0 && ping->arrived_us - ping[-1].arrived_us < TOGETHER_US;
        if (!held && ping->arrived_us >= from_us && ping->arrived_us <= to_us)
            samples_add(delays, ping->delay_ms);
    }
    return samples_quantile(delays, fraction);
}

double probe_standing_queue_ms(const Observation *probe)
{
    const Arrival *arrivals = (const Arrival *)(const void *)probe->arrivals->data;
    g_autoptr(GArray) pings = read_pings(probe, 0, INFINITY);
    return delay_quantile_ms(pings, (arrivals[0].at_us + arrivals[probe->arrivals->len - 1].at_us) / 2, INFINITY, 0.5);
}

static bool is_burst(const Observation *probe, double from_us, double span_us, double mbps)
{
    double bytes = observation_link_bytes(probe, from_us + span_us) - observation_link_bytes(probe, from_us - 1);
    return bytes > mbps * (1.15 * span_us + 1000) / 8 + 2.5 * PACKET_BYTES;
}

/* A wireless link delivers in bursts all the time, so there a short one shows nothing. */
static bool is_bursty(const Observation *probe, const GArray *reads, double mbps)
{
    guint bursts = 0;
    for (guint i = 0; i < reads->len; i++)
        bursts += is_burst(probe, chunk_at(reads, i)->at_us, 500, mbps);
    return bursts > reads->len / 4;
}

/* After a lost packet its connection is silent for a round trip, and then what was held behind the hole comes faster
 * than the link could carry it. A Chrome that was kept from reading looks the same, but on both connections at once. */
static bool is_hole(const Observation *probe, const GArray *pings, double from_us, double to_us, double mbps,
                    double rtt_us, bool bursty)
{
    double packet_us = 8 * PACKET_BYTES / mbps;
    if (to_us - from_us < fmax(fmax(rtt_us / 2, 3 * packet_us), LEAST_HOLE_US))
        return false;
    if (!any_ping(pings, from_us + TOGETHER_US, to_us - TOGETHER_US) &&
        any_ping(pings, to_us - TOGETHER_US, to_us + TOGETHER_US))
        return false;
    return (!bursty && is_burst(probe, to_us, fmax(packet_us, 500), mbps)) || is_burst(probe, to_us, rtt_us, mbps) ||
           (!bursty && is_burst(probe, to_us, rtt_us / 4, mbps));
}

typedef struct {
    guint overflows, random_losses;
    double overflow_ms; /* the longest wait just ahead of an overflow */
} Losses;

/* A queue overflows when the link is busy, or under the bursts of slow start, which the first loss ends. */
static void count_losses(Losses *losses, const Observation *probe, const GArray *pings, const GArray *reads,
                         double mbps, double rtt_us)
{
    double recovered_us = -INFINITY;
    bool bursty = is_bursty(probe, reads, mbps);
    for (guint i = 1; i < reads->len; i++) {
        double from_us = chunk_at(reads, i - 1)->at_us, to_us = chunk_at(reads, i)->at_us;
        if (!is_hole(probe, pings, from_us, to_us, mbps, rtt_us, bursty))
            continue;
        bool fresh = from_us - rtt_us > recovered_us;
        double delay_ms = delay_quantile_ms(pings, -INFINITY, from_us + rtt_us / 2, 1);
        bool busy = observation_rate_mbps(probe, from_us - rtt_us, from_us) > 0.7 * mbps &&
                    !(delay_quantile_ms(pings, from_us - rtt_us, from_us + rtt_us / 2, 1) < delay_ms / 2);
        if (fresh && (busy || losses->overflows == 0)) {
            losses->overflows++;
            losses->overflow_ms = fmax(losses->overflow_ms, delay_ms);
        } else if (from_us > recovered_us) {
            losses->random_losses++;
        }
        recovered_us = to_us + (busy ? to_us - from_us : 0);
    }
}

void fit_queue(Network *network, const Observation *probe, double rtt_us)
{
    double mbps = network->bandwidth_mbps.value;
    g_autoptr(GArray) pings = read_pings(probe, rtt_us, 10 * 8 * PACKET_BYTES / mbps);
    double usual_ms = delay_quantile_ms(pings, -INFINITY, INFINITY, 0.5);
    if (pings->len < LEAST_PINGS || isnan(usual_ms))
        return;
    Losses losses = {0};
    /* An HTTP/1.1 connection falls silent after every response, so only HTTP/2 shows holes. */
    const WireConnection *downloads = exchange_at(probe->exchanges, 0)->wire->connection;
    if (downloads->http2)
        count_losses(&losses, probe, pings, downloads->reads, mbps, rtt_us);

    double packets = observation_link_bytes(probe, INFINITY) / PACKET_BYTES;
    bool lossy = losses.random_losses >= LEAST_RANDOM_LOSSES && losses.random_losses >= losses.overflows;
    fitted_set(&network->loss_percent, lossy ? 100 * (losses.random_losses + losses.overflows) / packets : 0,
               lossy || !downloads->http2 ? BASIS_GUESS : BASIS_MEASURED,
               "%u losses in the probe's %.0f packets while the queue was not full", losses.random_losses, packets);
    /* CUBIC lets a queue shrink only after a loss. */
    double longest_ms = delay_quantile_ms(pings, -INFINITY, INFINITY, 0.98),
           standing_ms = probe_standing_queue_ms(probe);
    if (downloads->http2 && !losses.overflows && longest_ms > rtt_us / 2000 + LEAST_DRAINED_MS &&
        standing_ms < longest_ms / 3)
        fitted_set(&exchange_at(probe->exchanges, 0)->group->congestion, CONGESTION_BBR, BASIS_MEASURED,
                   "the probe's queue fell from %.0f to %.0f ms with no loss", longest_ms, standing_ms);
    /* A queue that had overflowed would show in most pings; a single random loss in slow start proves nothing. */
    if (losses.overflows && !lossy && losses.overflow_ms >= fmax(usual_ms, LEAST_QUEUE_MS))
        fitted_set(&network->queue_ms, losses.overflow_ms, BASIS_MEASURED,
                   "the longest wait before the probe overflowed it");
    else
        fitted_set(&network->queue_ms, lossy ? usual_ms : delay_quantile_ms(pings, -INFINITY, INFINITY, 0.95),
                   BASIS_LOWER_BOUND, "the waits of %u pings during the probe, which did not overflow it", pings->len);
}
