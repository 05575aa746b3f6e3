#include "shaper/transfer.h"

Link *link_of(double mbps, double queue_ms, double loss, uint64_t seed)
{
    int64_t queue_ns = (int64_t)(queue_ms * 1e6);
    return link_new(&(BottleneckOptions){mbps, NULL, queue_ns, loss}, &(BottleneckOptions){1000, NULL, queue_ns, loss},
                    seed, 0);
}

Peer peer_at(double rtt_ms)
{
    return (Peer){.rtt_ns = (int64_t)(rtt_ms * 1e6),
                  .initial_window = 10,
                  .send_buffer_bytes = 16384,
                  .buffer_grows_at = UINT32_MAX,
                  .record_bytes = RECORD_MOST_BYTES};
}

static void on_room(void *owner)
{
    Transfer *transfer = owner;
    while (transfer->unsent_bytes && flow_has_room(transfer->flow)) {
        uint64_t bytes = MIN(transfer->unsent_bytes, 10 * SEGMENT_BYTES);
        transfer->unsent_bytes -= bytes;
        flow_write(transfer->flow, DOWN, bytes);
    }
}

static void on_down(void *owner)
{
    Transfer *transfer = owner;
    Delivery delivery = {link_now_ns(transfer->link), flow_delivered_bytes(transfer->flow, DOWN)};
    g_array_append_val(transfer->deliveries, delivery);
}

static void on_up(void *owner)
{
    Transfer *transfer = owner;
    transfer->upload_done_ns = link_now_ns(transfer->link);
}

static void on_alarm(void *owner, uint64_t bytes)
{
    transfer_send(owner, bytes);
}

Transfer *transfer_open(Link *link, Peer peer, uint64_t key)
{
    static const FlowEvents events = {on_down, on_up, on_room, on_alarm};
    Transfer *transfer = g_new0(Transfer, 1);
    transfer->link = link;
    transfer->flow = flow_open(link, &peer, 0, key, &events, transfer);
    transfer->deliveries = g_array_new(FALSE, FALSE, sizeof(Delivery));
    return transfer;
}

void transfer_free(Transfer *transfer)
{
    g_array_unref(transfer->deliveries);
    g_free(transfer);
}

void transfer_send(Transfer *transfer, uint64_t bytes)
{
    transfer->unsent_bytes += bytes;
    on_room(transfer);
}

double transfer_ms(const Transfer *transfer, uint64_t bytes)
{
    for (guint i = 0; i < transfer->deliveries->len; i++) {
        const Delivery *delivery = &g_array_index(transfer->deliveries, Delivery, i);
        if (delivery->delivered_bytes >= bytes)
            return (double)delivery->at_ns / 1e6;
    }
    return -1;
}

uint64_t transfer_bytes_by(const Transfer *transfer, double ms)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < transfer->deliveries->len; i++) {
        const Delivery *delivery = &g_array_index(transfer->deliveries, Delivery, i);
        if ((double)delivery->at_ns <= ms * 1e6)
            bytes = delivery->delivered_bytes;
    }
    return bytes;
}

void link_run(Link *link)
{
    while (link_deadline_ns(link) != TIME_NEVER)
        link_advance(link, link_deadline_ns(link));
}
