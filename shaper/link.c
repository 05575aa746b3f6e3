#include "shaper/link.h"

#include "shaper/tcp.h"

/* Linux sizes a send buffer by the largest window so far, up to a ceiling. About a tenth of it is bookkeeping, and a
 * writer that filled it sleeps until a third is free. */
enum { KERNEL_BYTES_PER_SEGMENT = 4608, KERNEL_MOST_BYTES = 4 << 20, BROWSER_INITIAL_WINDOW = 10 };
enum { RECENT_JOBS = 8 };
#define SLACK_NS (8 * NS_PER_MS)
#define JOB_NOISE_NS (8 * NS_PER_MS)
#define KERNEL_FULL 0.95
#define KERNEL_WAKES 0.64

struct Link {
    Agenda agenda, write_ends;
    int64_t slack_ns;
    bool in_bulk; /* the last write down was */
    Bottleneck bottlenecks[2];
    uint64_t seed;
    GQueue open, closed; /* Flow */
};

struct Flow {
    GList place;
    Link *link;
    Peer peer;
    Tcp *tcp[2];
    const FlowEvents *events; /* NULL once closed */
    void *owner;
    guint alarms;
    int64_t job_ends_ns[RECENT_JOBS];
    guint jobs;
    double largest_window;
    bool writer_sleeps;
};

Link *link_new(const BottleneckOptions *down, const BottleneckOptions *up, uint64_t seed, int64_t now_ns)
{
    Link *link = g_new0(Link, 1);
    link->agenda = agenda_make(now_ns);
    link->write_ends = agenda_make(now_ns);
    link->slack_ns = SLACK_NS;
    link->bottlenecks[DOWN] = bottleneck_make(down, now_ns);
    link->bottlenecks[UP] = bottleneck_make(up, now_ns);
    link->seed = seed;
    return link;
}

static void free_flow(GQueue *list, Flow *flow)
{
    g_queue_unlink(list, &flow->place);
    tcp_free(flow->tcp[DOWN]);
    tcp_free(flow->tcp[UP]);
    g_free(flow);
}

void link_free(Link *link)
{
    if (!link)
        return;
    while (link->open.head)
        free_flow(&link->open, link->open.head->data);
    while (link->closed.head)
        free_flow(&link->closed, link->closed.head->data);
    agenda_clear(&link->agenda);
    agenda_clear(&link->write_ends);
    g_free(link);
}

int64_t link_now_ns(const Link *link)
{
    return link->agenda.now_ns;
}

int64_t link_deadline_ns(const Link *link)
{
    return agenda_deadline_ns(&link->agenda);
}

int64_t link_wake_ns(const Link *link)
{
    int64_t deadline_ns = link_deadline_ns(link);
    return deadline_ns == TIME_NEVER
               ? TIME_NEVER
               : MIN(deadline_ns + (link->in_bulk ? SLACK_NS : link->slack_ns), agenda_deadline_ns(&link->write_ends));
}

void link_advance(Link *link, int64_t now_ns)
{
    agenda_advance(&link->agenda, now_ns);
    agenda_advance(&link->write_ends, now_ns);
    for (GList *place = link->closed.head, *next; place; place = next) {
        Flow *flow = place->data;
        next = place->next;
        if (!flow->alarms && tcp_is_idle(flow->tcp[DOWN]) && tcp_is_idle(flow->tcp[UP]))
            free_flow(&link->closed, flow);
    }
}

int64_t link_queue_delay_ns(const Link *link)
{
    int64_t now_ns = link->agenda.now_ns;
    return MAX(link->bottlenecks[UP].busy_until_ns - now_ns, 0) +
           MAX(link->bottlenecks[DOWN].busy_until_ns - now_ns, 0);
}

/* SplitMix64's finaliser: near seeds give unrelated results. */
static uint64_t scramble(uint64_t value)
{
    value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
    return value ^ (value >> 31);
}

Flow *flow_open(Link *link, const Peer *peer, int64_t setup_ns, uint64_t key, const FlowEvents *events, void *owner)
{
    Flow *flow = g_new(Flow, 1);
    *flow = (Flow){.place.data = flow, .link = link, .peer = *peer, .events = events, .owner = owner};
    link->slack_ns = MIN(link->slack_ns, peer->rtt_ns / 4);
    for (Direction way = DOWN; way <= UP; way++)
        flow->tcp[way] = tcp_new(&(TcpOptions){
            .agenda = &link->agenda,
            .write_ends = way == DOWN ? &link->write_ends : NULL,
            .forward = &link->bottlenecks[way],
            .back = &link->bottlenecks[way == DOWN ? UP : DOWN],
            .seed = scramble(scramble(link->seed + 1) + 2 * key + way),
            .rtt_ns = peer->rtt_ns,
            .open_ns = link->agenda.now_ns + setup_ns,
            .initial_window = way == DOWN ? peer->initial_window : BROWSER_INITIAL_WINDOW,
            .congestion = way == DOWN ? peer->congestion : CONGESTION_CUBIC,
            .on_delivered = way == DOWN ? events->on_delivered_down : events->on_delivered_up,
            .on_acknowledged = way == DOWN ? events->on_room : NULL,
            .owner = owner,
        });
    g_queue_push_tail_link(&link->open, &flow->place);
    return flow;
}

void flow_close(Flow *flow)
{
    tcp_close(flow->tcp[DOWN]);
    tcp_close(flow->tcp[UP]);
    flow->events = NULL;
    g_queue_unlink(&flow->link->open, &flow->place);
    g_queue_push_tail_link(&flow->link->closed, &flow->place);
}

void flow_write(Flow *flow, Direction direction, uint64_t bytes)
{
    flow->link->in_bulk &= direction == UP;
    tcp_write(flow->tcp[direction], bytes, true);
}

void flow_write_bulk(Flow *flow, uint64_t bytes)
{
    flow->link->in_bulk = true;
    tcp_write(flow->tcp[DOWN], bytes, false);
}

uint64_t flow_written_bytes(const Flow *flow, Direction direction)
{
    return tcp_written_bytes(flow->tcp[direction]);
}

uint64_t flow_delivered_bytes(const Flow *flow, Direction direction)
{
    return tcp_delivered_bytes(flow->tcp[direction]);
}

bool flow_has_room(Flow *flow)
{
    const Tcp *tcp = flow->tcp[DOWN];
    flow->largest_window = MAX(flow->largest_window, tcp_window_segments(tcp));
    if (tcp_window_segments(tcp) < flow->peer.buffer_grows_at)
        return tcp_unsent_bytes(tcp) < flow->peer.send_buffer_bytes;
    double size = MIN(KERNEL_BYTES_PER_SEGMENT * flow->largest_window, KERNEL_MOST_BYTES);
    double limit = size * (flow->writer_sleeps ? KERNEL_WAKES : KERNEL_FULL);
    /* The ceiling is a default that the owner of so fast a path would have raised: it must not cap the rate. */
    flow->writer_sleeps = (double)tcp_unacknowledged_bytes(tcp) >= limit && tcp_unsent_bytes(tcp) >= RECORD_MOST_BYTES;
    return !flow->writer_sleeps;
}

uint32_t flow_record_bytes(const Flow *flow)
{
    bool grown = flow_written_bytes(flow, DOWN) >= flow->peer.records_grow_at_bytes;
    return grown ? RECORD_MOST_BYTES : flow->peer.record_bytes;
}

static void ring(void *target, uint64_t argument)
{
    Flow *flow = target;
    flow->alarms--;
    if (flow->events)
        flow->events->on_alarm(flow->owner, argument);
}

void flow_set_alarm(Flow *flow, int64_t at_ns, uint64_t argument)
{
    flow->alarms++;
    agenda_add(&flow->link->agenda, at_ns, ring, flow, argument);
}

void flow_work(Flow *flow, int64_t duration_ns, uint64_t argument)
{
    int64_t own_end_ns = flow->link->agenda.now_ns + duration_ns, end_ns = own_end_ns;
    for (int i = 0; i < RECENT_JOBS; i++)
        if (flow->job_ends_ns[i] < own_end_ns + JOB_NOISE_NS)
            end_ns = MAX(end_ns, flow->job_ends_ns[i]);
    flow->job_ends_ns[flow->jobs++ % RECENT_JOBS] = end_ns;
    flow_set_alarm(flow, end_ns, argument);
}
