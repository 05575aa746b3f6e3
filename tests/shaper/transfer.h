/* A server that sends so many bytes as its flow has room for them, and a log of their arrival. */
#pragma once

#include "shaper/link.h"

typedef struct {
    int64_t at_ns;
    uint64_t delivered_bytes;
} Delivery;

typedef struct {
    Link *link;
    Flow *flow;
    uint64_t unsent_bytes;
    GArray *deliveries;
    int64_t upload_done_ns;
} Transfer;

/* A link with the same queue both ways and a fast uplink, at time 0. */
Link *link_of(double mbps, double queue_ms, double loss, uint64_t seed);

/* CUBIC from ten segments, with a small send buffer. */
Peer peer_at(double rtt_ms);

Transfer *transfer_open(Link *link, Peer peer, uint64_t key);
void transfer_free(Transfer *transfer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transfer, transfer_free)

void transfer_send(Transfer *transfer, uint64_t bytes);

/* When the first `bytes` had arrived; -1 if they have not. */
double transfer_ms(const Transfer *transfer, uint64_t bytes);
uint64_t transfer_bytes_by(const Transfer *transfer, double ms);

/* Jumps from deadline to deadline until nothing is left to happen. */
void link_run(Link *link);
