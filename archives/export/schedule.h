/* When each entry and WebSocket of an archive happened, in a HAR's phases. The moments are those of the timing run
 * whose LCP is nearest the median. The archive keeps no handshake times, so those come from the fitted network, as do
 * all the times of a request that the run lacks.
 *
 *   start                                        sent      first byte      end
 *     | blocked | dns |        connect           |   wait   |   receive    |
 *                     | one round trip |   ssl   |
 */
#pragma once

#include "archives/selection.h"

typedef struct {
    Listed listed;
    const RunRequest *request; /* NULL if the run lacks it */
    const char *http_version;  /* static */
    guint connection;          /* from 1 */
    double rtt_ms;
    double start_ms; /* from the start of navigation */
    double blocked_ms, wait_ms, receive_ms;
    double dns_ms, connect_ms, ssl_ms; /* -1 if there was none */
} Slot;

/* Slot, by start, for all but the requests that failed. It borrows from `archive`. */
GArray *schedule_new(const Archive *archive);

/* The sum of its phases. */
double slot_time_ms(const Slot *slot);
