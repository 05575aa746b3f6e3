/* The network as arithmetic: counts of bytes and the time go in, counts of bytes and the next deadline come out.
 * The same calls with the same seed give the same schedule, however seldom the link is advanced.
 *
 *   flow: send buffer --> TCP window --\                          /--> delay --> browser
 *   flow: send buffer --> TCP window ---+--> queue --> bucket ---+---> delay --> browser      and the same upwards
 *
 * The hard case is an urgent response on a busy link. It overtakes what its server has not yet written, but not what is
 * in that flow's send buffer, nor what any flow has in the queue. So a server asks flow_has_room before each record. */
#pragma once

#include "base/peer.h"
#include "shaper/bottleneck.h"
#include "shaper/units.h"

typedef struct Link Link;
typedef struct Flow Flow;

typedef enum { DOWN, UP } Direction;

enum { RECORD_MOST_BYTES = 16384, RECORD_OVERHEAD_BYTES = 22, FRAME_HEADER_BYTES = 9, GREETING_SEGMENT_BYTES = 160 };

/* Without TLS a browser can use each packet as it comes, so a server writes this little at a time. */
enum { PLAIN_RECORD_BYTES = 2 * SEGMENT_BYTES };

/* Called only from link_advance, at the link's time of the event. Each may write to any flow, or close one. */
typedef struct {
    void (*on_delivered_down)(void *owner);
    void (*on_delivered_up)(void *owner);
    void (*on_room)(void *owner); /* the server's send buffer may have room again */
    void (*on_alarm)(void *owner, uint64_t argument);
} FlowEvents;

Link *link_new(const BottleneckOptions *down, const BottleneckOptions *up, uint64_t seed, int64_t now_ns);

/* Frees its flows too. */
void link_free(Link *link);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_free)

int64_t link_now_ns(const Link *link);
int64_t link_deadline_ns(const Link *link); /* TIME_NEVER if nothing is to come */

/* The latest time to advance to, if the browser is to get each whole write when it is due. Other events can wait a
 * little, since whatever they cause has yet to cross the link. */
int64_t link_wake_ns(const Link *link);
void link_advance(Link *link, int64_t now_ns);

/* How long a packet and its answer would now wait in the two queues. */
int64_t link_queue_delay_ns(const Link *link);

/* A flow that can carry bytes `setup_ns` from now. `key` and the link's seed decide which of its packets are lost.
 * The link owns the flow; `events` must outlive it. */
Flow *flow_open(Link *link, const Peer *peer, int64_t setup_ns, uint64_t key, const FlowEvents *events, void *owner);

/* No event follows, and the flow must not be used again. */
void flow_close(Flow *flow);

void flow_write(Flow *flow, Direction direction, uint64_t bytes);

/* A write down from the middle of a long body. Nothing waits for it alone, so link_wake_ns lets it be a few ms late. */
void flow_write_bulk(Flow *flow, uint64_t bytes);

uint64_t flow_written_bytes(const Flow *flow, Direction direction);
uint64_t flow_delivered_bytes(const Flow *flow, Direction direction);

/* Whether the server would write another record now, and how much plaintext it would put in it. */
bool flow_has_room(Flow *flow);
uint32_t flow_record_bytes(const Flow *flow);

void flow_set_alarm(Flow *flow, int64_t at_ns, uint64_t argument);

/* An alarm for when the server has worked for so long. A job does not overtake an earlier one by a few ms: so small a
 * difference in recorded times is noise, which must not decide what gets into the send buffer first. */
void flow_work(Flow *flow, int64_t duration_ns, uint64_t argument);
