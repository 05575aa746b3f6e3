#include "shaper/tcp.h"

#include <math.h>
#include <stdlib.h>

#define DELAYED_ACK_NS (40 * NS_PER_MS)
#define LEAST_TIMEOUT_NS (200 * NS_PER_MS)

enum {
    QUICK_ACKS = 16,       /* a receiver acknowledges each of its first segments at once */
    UNPACED_SEGMENTS = 10, /* pacing spares the first flight */
    PACED_SEGMENTS = 2,    /* and sends the rest in pairs */
    REORDERING_PACKETS = 3,
    MOST_BACKOFFS = 6,
};

/* One transmission of a segment. */
typedef struct {
    uint64_t start;
    uint32_t bytes;
    bool dropped;
    bool application_limited;
    int64_t sent_ns;
    uint64_t delivered_then; /* the sender's state when it left, for the delivery rate */
    int64_t delivered_then_ns, flight_start_ns;
} Packet;

typedef struct {
    uint64_t start;
    uint32_t bytes;
} Range;

struct Tcp {
    TcpOptions options;
    unsigned short random[3];
    guint pending_events;
    bool closed;

    /* The sender. Packets are numbered as they leave; flight[0] has the number `first_packet`. */
    Congestion control;
    uint64_t written, sent, acknowledged;
    uint64_t transmitted; /* the end of the furthest packet */
    GQueue write_ends;    /* uint64_t *, beyond that */
    GArray *flight;       /* Packet */
    uint64_t first_packet, next_unanswered;
    guint surviving; /* packets in flight that were not dropped */
    GQueue lost;     /* Range *, to send again */
    uint64_t delivered_segments, round_end, application_limited_until;
    int64_t delivered_ns, flight_start_ns, last_send_ns, next_send_ns;
    int64_t rtt_ns, rtt_spread_ns;
    bool recovering, send_planned;
    uint64_t recovery_end;
    Ack doubted; /* one that showed a hole which is not yet taken for a loss; else its `lost` is 0 */
    bool window_limited;
    uint32_t most_in_flight;
    uint64_t usage_end; /* those two hold until this packet is answered */
    uint64_t timer_number;
    guint timeouts;

    /* The receiver. */
    uint64_t delivered;
    GTree *beyond_hole; /* Range *, by start */
    uint64_t last_arrival, unacknowledged_bytes;
    guint quick_acks;
    bool ack_owed;
    int64_t last_ack_arrival_ns, last_arrival_ns;
};

static void send_what_fits(Tcp *tcp);

static int64_t now_ns(const Tcp *tcp)
{
    return tcp->options.agenda->now_ns;
}

static void plan(Tcp *tcp, int64_t at_ns, AgendaCall *call, uint64_t argument)
{
    tcp->pending_events++;
    agenda_add(tcp->options.agenda, at_ns, call, tcp, argument);
}

/* Every event starts with this. */
static bool is_live(Tcp *tcp)
{
    tcp->pending_events--;
    return !tcp->closed;
}

static Packet *packet_at(const Tcp *tcp, uint64_t number)
{
    return &g_array_index(tcp->flight, Packet, number - tcp->first_packet);
}

static uint64_t next_packet(const Tcp *tcp)
{
    return tcp->first_packet + tcp->flight->len;
}

static uint32_t in_flight(const Tcp *tcp)
{
    return (uint32_t)(next_packet(tcp) - tcp->next_unanswered);
}

static int64_t timeout_ns(const Tcp *tcp)
{
    return tcp->rtt_ns + MAX(4 * tcp->rtt_spread_ns, LEAST_TIMEOUT_NS);
}

static void mark_lost(Tcp *tcp, const Packet *packet)
{
    if (packet->bytes)
        g_queue_push_tail(&tcp->lost, g_memdup2(&(Range){packet->start, packet->bytes}, sizeof(Range)));
}

/* Settles every packet up to `number`, and returns what the newest of them shows. */
static Ack settle_through(Tcp *tcp, uint64_t number)
{
    Ack ack = {.now_ns = now_ns(tcp)};
    for (; tcp->next_unanswered <= number; tcp->next_unanswered++) {
        const Packet *packet = packet_at(tcp, tcp->next_unanswered);
        if (packet->dropped) {
            mark_lost(tcp, packet);
            ack.lost++;
        } else {
            tcp->acknowledged += packet->bytes;
            ack.acked++;
        }
    }
    tcp->surviving -= ack.acked;
    ack.in_flight = in_flight(tcp);
    ack.delivered = tcp->delivered_segments += ack.acked;

    const Packet *newest = packet_at(tcp, number);
    ack.rtt_ns = ack.now_ns - newest->sent_ns;
    int64_t interval_ns = MAX(ack.now_ns - newest->delivered_then_ns, newest->sent_ns - newest->flight_start_ns);
    ack.delivery_per_s = (double)(ack.delivered - newest->delivered_then) * 1e9 / (double)MAX(interval_ns, 1);
    ack.application_limited = newest->application_limited;
    ack.round_start = number >= tcp->round_end;
    if (ack.round_start)
        tcp->round_end = next_packet(tcp);
    tcp->delivered_ns = ack.now_ns;
    tcp->flight_start_ns = newest->sent_ns;

    if (tcp->next_unanswered - tcp->first_packet > tcp->flight->len / 2) {
        g_array_remove_range(tcp->flight, 0, (guint)(tcp->next_unanswered - tcp->first_packet));
        tcp->first_packet = tcp->next_unanswered;
    }
    return ack;
}

static void react(Tcp *tcp, Ack *ack)
{
    const CongestionRules *rules = tcp->control.rules;
    if (ack->lost && !tcp->recovering) {
        tcp->recovering = true;
        tcp->recovery_end = next_packet(tcp);
        rules->on_loss(&tcp->control, ack->in_flight + ack->acked + ack->lost);
    } else if (tcp->recovering && tcp->next_unanswered > tcp->recovery_end && g_queue_is_empty(&tcp->lost)) {
        tcp->recovering = false;
        rules->on_recovered(&tcp->control);
    }
    ack->recovering = tcp->recovering;
    ack->window_limited = tcp->window_limited;
    ack->most_in_flight = tcp->most_in_flight;
    rules->on_ack(&tcp->control, ack);

    send_what_fits(tcp);
    if (tcp->options.on_acknowledged)
        tcp->options.on_acknowledged(tcp->options.owner);
}

static void on_reordering_timer(void *target, G_GNUC_UNUSED uint64_t unused)
{
    Tcp *tcp = target;
    if (!is_live(tcp))
        return;
    Ack ack = tcp->doubted;
    tcp->doubted.lost = 0;
    ack.now_ns = now_ns(tcp);
    ack.acked = 1;
    ack.in_flight = in_flight(tcp);
    react(tcp, &ack);
}

static void on_ack(void *target, uint64_t number)
{
    Tcp *tcp = target;
    if (!is_live(tcp))
        return;
    Ack ack = settle_through(tcp, number);
    tcp->rtt_spread_ns += (llabs(ack.rtt_ns - tcp->rtt_ns) - tcp->rtt_spread_ns) / 4;
    tcp->rtt_ns += (ack.rtt_ns - tcp->rtt_ns) / 8;
    tcp->timeouts = 0;
    if (tcp->doubted.lost)
        return;
    /* With fewer than three packets behind it, a hole is first given time to turn out a reordering. */
    if (ack.lost && !tcp->recovering && ack.acked + tcp->surviving < REORDERING_PACKETS) {
        tcp->doubted = ack;
        plan(tcp, ack.now_ns + tcp->options.rtt_ns / 4, on_reordering_timer, 0);
    } else {
        react(tcp, &ack);
    }
}

/* An acknowledgement waits behind the data that goes its way. It is too small to count against the rate. */
static void acknowledge(Tcp *tcp)
{
    int64_t leaves_ns = MAX(now_ns(tcp), tcp->options.back->busy_until_ns);
    tcp->last_ack_arrival_ns = MAX(tcp->last_ack_arrival_ns, leaves_ns + tcp->options.rtt_ns / 2);
    plan(tcp, tcp->last_ack_arrival_ns, on_ack, tcp->last_arrival);
    tcp->ack_owed = false;
    tcp->unacknowledged_bytes = 0;
}

static void on_ack_timer(void *target, uint64_t number)
{
    Tcp *tcp = target;
    if (is_live(tcp) && tcp->ack_owed && tcp->last_arrival == number)
        acknowledge(tcp);
}

/* Returns whether the packet came in order, with no hole before or after. */
static bool reassemble(Tcp *tcp, const Packet *packet)
{
    if (packet->start > tcp->delivered) {
        Range *range = g_memdup2(&(Range){packet->start, packet->bytes}, sizeof(Range));
        g_tree_insert(tcp->beyond_hole, range, range);
        return false;
    }
    bool had_hole = g_tree_nnodes(tcp->beyond_hole) > 0;
    tcp->delivered += packet->bytes;
    for (GTreeNode *node; (node = g_tree_node_first(tcp->beyond_hole));) {
        const Range *range = g_tree_node_key(node);
        if (range->start != tcp->delivered)
            break;
        tcp->delivered += range->bytes;
        g_tree_remove(tcp->beyond_hole, range);
    }
    return !had_hole;
}

static void on_arrival(void *target, uint64_t number)
{
    Tcp *tcp = target;
    if (!is_live(tcp))
        return;
    const Packet *packet = packet_at(tcp, number);
    uint64_t delivered_before = tcp->delivered;
    if (!reassemble(tcp, packet) || now_ns(tcp) - tcp->last_arrival_ns > timeout_ns(tcp))
        tcp->quick_acks = QUICK_ACKS;
    tcp->last_arrival = number;
    tcp->last_arrival_ns = now_ns(tcp);
    tcp->unacknowledged_bytes += packet->bytes;
    if (tcp->quick_acks || tcp->unacknowledged_bytes > SEGMENT_BYTES) {
        tcp->quick_acks -= tcp->quick_acks > 0;
        acknowledge(tcp);
    } else {
        tcp->ack_owed = true;
        plan(tcp, now_ns(tcp) + DELAYED_ACK_NS, on_ack_timer, number);
    }
    if (tcp->delivered > delivered_before)
        tcp->options.on_delivered(tcp->options.owner);
}

/* A packet that is sent again may fill a hole, and so complete any write. */
static bool may_complete_a_write(Tcp *tcp, Range range)
{
    uint64_t end = range.start + range.bytes;
    bool completes = end <= tcp->transmitted;
    tcp->transmitted = MAX(tcp->transmitted, end);
    for (const uint64_t *first; (first = g_queue_peek_head(&tcp->write_ends)) && *first <= end; completes = true)
        g_free(g_queue_pop_head(&tcp->write_ends));
    return completes;
}

static void transmit(Tcp *tcp, Range range)
{
    if (!in_flight(tcp))
        tcp->delivered_ns = tcp->flight_start_ns = now_ns(tcp);
    int64_t leaves_ns = erand48(tcp->random) < tcp->options.forward->options.loss
                            ? TIME_NEVER
                            : bottleneck_send(tcp->options.forward, now_ns(tcp), range.bytes + PACKET_HEADER_BYTES);
    Packet packet = {.start = range.start,
                     .bytes = range.bytes,
                     .dropped = leaves_ns == TIME_NEVER,
                     .application_limited = tcp->delivered_segments < tcp->application_limited_until,
                     .sent_ns = now_ns(tcp),
                     .delivered_then = tcp->delivered_segments,
                     .delivered_then_ns = tcp->delivered_ns,
                     .flight_start_ns = tcp->flight_start_ns};
    if (may_complete_a_write(tcp, range) && !packet.dropped && tcp->options.write_ends)
        agenda_add(tcp->options.write_ends, leaves_ns + tcp->options.rtt_ns / 2, NULL, NULL, 0);
    if (!packet.dropped) {
        plan(tcp, leaves_ns + tcp->options.rtt_ns / 2, on_arrival, next_packet(tcp));
        tcp->surviving++;
    }
    g_array_append_val(tcp->flight, packet);
    tcp->last_send_ns = now_ns(tcp);
    if (tcp->control.pace_per_s > 0 && next_packet(tcp) >= UNPACED_SEGMENTS && next_packet(tcp) % PACED_SEGMENTS == 0)
        tcp->next_send_ns = now_ns(tcp) + (int64_t)(PACED_SEGMENTS * 1e9 / tcp->control.pace_per_s);
}

/* First a probe, whose acknowledgement starts an ordinary recovery; after that, timeouts that back off. */
static void on_loss_timer(void *target, uint64_t timer_number)
{
    Tcp *tcp = target;
    if (!is_live(tcp) || timer_number != tcp->timer_number)
        return;
    if (tcp->timeouts++ == 0 && !tcp->recovering) {
        Packet *last = packet_at(tcp, next_packet(tcp) - 1);
        Range range = {last->start, last->bytes};
        last->bytes = 0;
        transmit(tcp, range);
    } else {
        for (; in_flight(tcp); tcp->next_unanswered++)
            mark_lost(tcp, packet_at(tcp, tcp->next_unanswered));
        tcp->recovering = false;
        tcp->control.rules->on_timeout(&tcp->control);
    }
    send_what_fits(tcp);
}

/* A timer matters only when every packet in flight is lost; any other would be cancelled by an acknowledgement. */
static void set_loss_timer(Tcp *tcp)
{
    tcp->timer_number++;
    if (tcp->surviving || !in_flight(tcp))
        return;
    int64_t wait_ns = timeout_ns(tcp) << MIN(tcp->timeouts - (tcp->timeouts > 0), MOST_BACKOFFS);
    if (!tcp->timeouts && !tcp->recovering)
        wait_ns = MIN(wait_ns, 2 * tcp->rtt_ns + (in_flight(tcp) == 1 ? LEAST_TIMEOUT_NS : 2 * NS_PER_MS));
    plan(tcp, now_ns(tcp) + wait_ns, on_loss_timer, tcp->timer_number);
}

static void on_send_time(void *target, G_GNUC_UNUSED uint64_t unused)
{
    Tcp *tcp = target;
    if (!is_live(tcp))
        return;
    tcp->send_planned = false;
    send_what_fits(tcp);
    if (tcp->options.on_acknowledged)
        tcp->options.on_acknowledged(tcp->options.owner);
}

static bool has_data(const Tcp *tcp)
{
    return tcp->lost.length || tcp->sent < tcp->written;
}

static bool window_is_full(const Tcp *tcp)
{
    return in_flight(tcp) >= floor(tcp->control.window);
}

static Range take_range(Tcp *tcp)
{
    g_autofree Range *lost = g_queue_pop_head(&tcp->lost);
    if (lost)
        return *lost;
    Range range = {tcp->sent, (uint32_t)MIN(tcp->written - tcp->sent, SEGMENT_BYTES)};
    tcp->sent += range.bytes;
    return range;
}

/* The window grows only while it is in use, which is judged over about a round trip. */
static void note_usage(Tcp *tcp)
{
    bool limited = window_is_full(tcp);
    if (limited || tcp->next_unanswered >= tcp->usage_end ||
        (!tcp->window_limited && in_flight(tcp) > tcp->most_in_flight)) {
        tcp->window_limited = limited;
        tcp->most_in_flight = in_flight(tcp);
        tcp->usage_end = next_packet(tcp);
    }
}

static void send_what_fits(Tcp *tcp)
{
    if (tcp->doubted.lost)
        return;
    uint64_t first = next_packet(tcp);
    while (has_data(tcp) && !window_is_full(tcp) && tcp->next_send_ns <= now_ns(tcp))
        transmit(tcp, take_range(tcp));
    if (has_data(tcp) && !window_is_full(tcp) && !tcp->send_planned) {
        tcp->send_planned = true;
        plan(tcp, tcp->next_send_ns, on_send_time, 0);
    }
    if (next_packet(tcp) > first)
        note_usage(tcp);
    set_loss_timer(tcp);
}

void tcp_write(Tcp *tcp, uint64_t bytes, bool punctual)
{
    if (!has_data(tcp) && !in_flight(tcp) && tcp->written) {
        tcp->application_limited_until = tcp->delivered_segments + 1;
        tcp->control.rules->on_restart(&tcp->control, now_ns(tcp) - tcp->last_send_ns, timeout_ns(tcp));
    }
    tcp->written += bytes;
    if (punctual)
        g_queue_push_tail(&tcp->write_ends, g_memdup2(&tcp->written, sizeof tcp->written));
    send_what_fits(tcp);
}

static int compare_ranges(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    const Range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

Tcp *tcp_new(const TcpOptions *options)
{
    Tcp *tcp = g_new0(Tcp, 1);
    tcp->options = *options;
    for (int i = 0; i < 3; i++)
        tcp->random[i] = (unsigned short)(options->seed >> (16 * i));
    tcp->control.rules = options->congestion == CONGESTION_BBR ? &bbr_rules : &cubic_rules;
    tcp->control.window = tcp->control.initial_window = options->initial_window;
    tcp->control.rules->start(&tcp->control, options->rtt_ns);
    tcp->flight = g_array_new(FALSE, FALSE, sizeof(Packet));
    tcp->beyond_hole = g_tree_new_full(compare_ranges, NULL, g_free, NULL);
    tcp->rtt_ns = options->rtt_ns;
    tcp->rtt_spread_ns = options->rtt_ns / 2;
    tcp->next_send_ns = tcp->last_send_ns = tcp->last_arrival_ns = options->open_ns;
    tcp->quick_acks = QUICK_ACKS;
    return tcp;
}

void tcp_close(Tcp *tcp)
{
    tcp->closed = true;
}

bool tcp_is_idle(const Tcp *tcp)
{
    return tcp->pending_events == 0;
}

void tcp_free(Tcp *tcp)
{
    g_array_unref(tcp->flight);
    g_queue_clear_full(&tcp->lost, g_free);
    g_queue_clear_full(&tcp->write_ends, g_free);
    g_tree_unref(tcp->beyond_hole);
    g_free(tcp);
}

uint64_t tcp_written_bytes(const Tcp *tcp)
{
    return tcp->written;
}

uint64_t tcp_unsent_bytes(const Tcp *tcp)
{
    return tcp->written - tcp->sent;
}

uint64_t tcp_unacknowledged_bytes(const Tcp *tcp)
{
    return tcp->written - tcp->acknowledged;
}

uint64_t tcp_delivered_bytes(const Tcp *tcp)
{
    return tcp->delivered;
}

double tcp_window_segments(const Tcp *tcp)
{
    return tcp->control.window;
}
