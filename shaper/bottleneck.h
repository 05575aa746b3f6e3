/* One direction of the link: a token bucket behind a first-in, first-out queue that drops what does not fit.
 * Packets leave in the order in which they came, and never faster than the rate or the trace allows. */
#pragma once

#include "shaper/trace.h"
#include "shaper/units.h"

typedef struct {
    double mbps;            /* of whole packets, headers too; INFINITY for no limit */
    const LinkTrace *trace; /* borrowed; replaces `mbps` if set */
    int64_t queue_ns;       /* the longest wait; for a trace, at its mean rate */
    double loss;            /* the share of packets lost at random, 0 to 1 */
} BottleneckOptions;

typedef struct {
    BottleneckOptions options;
    int64_t start_ns; /* where the trace begins */
    int64_t busy_until_ns;
    uint64_t trace_bytes; /* how much of the trace is used or gone by */
} Bottleneck;

Bottleneck bottleneck_make(const BottleneckOptions *options, int64_t start_ns);

/* When a packet offered now has left the bottleneck; TIME_NEVER if the queue has no room for it. */
int64_t bottleneck_send(Bottleneck *bottleneck, int64_t now_ns, uint32_t packet_bytes);
