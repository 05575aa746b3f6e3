/* One direction of a TCP connection, both its ends, as counts of bytes. Whatever is written is delivered, once and in
 * order; a lost packet holds up all that follows it.
 *
 *    written        sent                        delivered
 *   ---------> | window | ---> bottleneck ---> | receiver | --->
 *                  ^                                |
 *                  +---- behind the other way's ----+   acknowledgements
 *
 * Packets are never reordered, so the acknowledgement of one proves the loss of all that were sent before it and not
 * acknowledged. The hard case is the loss of the last packets, which nothing follows: a timer sends one again. */
#pragma once

#include "base/peer.h"
#include "shaper/agenda.h"
#include "shaper/bottleneck.h"
#include "shaper/congestion.h"

typedef struct Tcp Tcp;

/* All pointers are borrowed. */
typedef struct {
    Agenda *agenda;
    Agenda *write_ends; /* if set, gets an empty event for each arrival that may complete a write */
    Bottleneck *forward;
    const Bottleneck *back;
    uint64_t seed; /* of the random losses */
    int64_t rtt_ns;
    int64_t open_ns; /* nothing is sent before */
    uint32_t initial_window;
    CongestionKind congestion;
    void (*on_delivered)(void *owner);
    void (*on_acknowledged)(void *owner); /* so the sender may have more room */
    void *owner;
} TcpOptions;

Tcp *tcp_new(const TcpOptions *options);

/* Sends and reports nothing more. What is in the queue stays there. */
void tcp_close(Tcp *tcp);

/* Whether no event refers to it any more. Free it only then, or after its agenda was cleared. */
bool tcp_is_idle(const Tcp *tcp);
void tcp_free(Tcp *tcp);

/* Never calls back. Only a punctual write counts for `write_ends`. */
void tcp_write(Tcp *tcp, uint64_t bytes, bool punctual);

uint64_t tcp_written_bytes(const Tcp *tcp);
uint64_t tcp_unsent_bytes(const Tcp *tcp);
uint64_t tcp_unacknowledged_bytes(const Tcp *tcp); /* the unsent too */
uint64_t tcp_delivered_bytes(const Tcp *tcp);
double tcp_window_segments(const Tcp *tcp);
