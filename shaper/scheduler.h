/* Which of a connection's streams sends next. In priority order it is the most urgent ready stream, and of equally
 * urgent ones the one that has been so for longest. */
#pragma once

#include "base/peer.h"

#include <glib.h>
#include <stdbool.h>

enum { SCHEDULER_SHARE_BYTES = 65536 };
enum { URGENCY_USUAL = 3 }; /* 0 is the most urgent, as in RFC 9218 */

/* Lives inside the stream that it stands for. */
typedef struct {
    GList place;
    void *stream;
    int urgency;
    bool ready;
    uint64_t round, round_bytes; /* what it has sent in that round */
} Turn;

typedef struct {
    Order order;
    GQueue turns;
    uint64_t round;
} Scheduler;

/* The urgency that Chrome means by an RFC 7540 weight. */
int scheduler_urgency_of_weight(int weight);

/* Adds a stream that is not ready. `parent` is the stream that the browser made it depend on, or NULL. */
void scheduler_add(Scheduler *scheduler, Turn *turn, void *stream, int urgency, Turn *parent);
void scheduler_remove(Scheduler *scheduler, Turn *turn);

/* Chrome keeps its streams in one chain, most urgent first, and tells of a change only if a stream moves in it. So a
 * parent, and all ahead of it, are at least as urgent as the child, whatever was last said of them. */
void scheduler_change(Scheduler *scheduler, Turn *turn, int urgency, Turn *parent);

void scheduler_set_ready(Scheduler *scheduler, Turn *turn, bool ready);

/* The stream that sends next, or NULL. */
void *scheduler_next(const Scheduler *scheduler);

/* Call after a stream has sent a frame. */
void scheduler_sent(Scheduler *scheduler, Turn *turn, uint64_t bytes);

/* Call when the send buffer is full. In ORDER_FIRST_PRIORITY, as in nginx, a stream has only SCHEDULER_SHARE_BYTES at
 * hand each time that the buffer is filled, and less urgent streams take the rest of the room. */
void scheduler_end_round(Scheduler *scheduler);
