#include "shaper/bottleneck.h"

#include <math.h>

/* A queue shorter than this could not pass even the pairs of packets in which TCP sends. */
enum { LEAST_QUEUE_BYTES = 3 * PACKET_BYTES };

Bottleneck bottleneck_make(const BottleneckOptions *options, int64_t start_ns)
{
    Bottleneck bottleneck = {*options, start_ns, start_ns, 0};
    if (options->trace)
        bottleneck.options.mbps = link_trace_mean_mbps(options->trace);
    return bottleneck;
}

static bool has_room(const Bottleneck *bottleneck, double queued_bytes)
{
    return queued_bytes <= LEAST_QUEUE_BYTES ||
           queued_bytes * 8e3 / bottleneck->options.mbps <= (double)bottleneck->options.queue_ns;
}

static int64_t send_by_trace(Bottleneck *bottleneck, int64_t now_ns, uint32_t packet_bytes)
{
    const LinkTrace *trace = bottleneck->options.trace;
    uint64_t gone_bytes = link_trace_index(trace, now_ns - bottleneck->start_ns) * TRACE_PACKET_BYTES;
    bottleneck->trace_bytes = MAX(bottleneck->trace_bytes, gone_bytes);
    if (!has_room(bottleneck, (double)(bottleneck->trace_bytes - gone_bytes)))
        return TIME_NEVER;
    bottleneck->trace_bytes += packet_bytes;
    uint64_t chance = (bottleneck->trace_bytes - 1) / TRACE_PACKET_BYTES;
    return bottleneck->busy_until_ns = bottleneck->start_ns + link_trace_time_ns(trace, chance);
}

int64_t bottleneck_send(Bottleneck *bottleneck, int64_t now_ns, uint32_t packet_bytes)
{
    if (bottleneck->options.trace)
        return send_by_trace(bottleneck, now_ns, packet_bytes);
    int64_t wait_ns = bottleneck->busy_until_ns - now_ns;
    if (wait_ns > 0 && !has_room(bottleneck, (double)wait_ns * bottleneck->options.mbps / 8e3))
        return TIME_NEVER;
    bottleneck->busy_until_ns = now_ns + MAX(wait_ns, 0) + (int64_t)ceil(packet_bytes * 8e3 / bottleneck->options.mbps);
    return bottleneck->busy_until_ns;
}
