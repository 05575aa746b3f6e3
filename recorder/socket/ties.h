/* Which client message each server message of one load followed. The first rule that fits decides:
 *
 *   1. the one whose id it repeats;
 *   2. for a pong, the last heartbeat;
 *   3. of several that are alike, such as subscriptions, the only one whose own words it repeats;
 *   4. the last one that could have reached the server, heartbeats aside.
 */
#pragma once

#include "archives/socket.h"
#include "browser/sockets.h"

typedef struct {
    int after;
    bool is_answer; /* by any rule but the last */
    GArray *echoes; /* Echo */
} Tie;

/* Tie, for each message that the socket received. The array clears its elements, and the caller owns it. */
GArray *ties_find(const Archive *archive, const LoadSocket *socket, double rtt_ms);

/* How many client messages could have reached the server before it sent what arrived at `at_us`. */
guint ties_count_heard(const LoadSocket *socket, double rtt_ms, double at_us);
