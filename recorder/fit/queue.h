/* The queue and the losses that the probe met. Its one-byte requests go on a connection of their own, so they wait in
 * the link's queue and nowhere else. */
#pragma once

#include "recorder/fit/observation.h"

/* How long they usually waited in the probe's second half; NAN if there were none. */
double probe_standing_queue_ms(const Observation *probe);

/* Sets the network's queue and loss, and the server's congestion control if that shows. Needs its bandwidth. */
void fit_queue(Network *network, const Observation *probe, double rtt_us);
