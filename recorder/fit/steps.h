/* The steps of a fit, in their order. Each takes the observations (Observation *; the probe, if any, is last) and
 * sets its part of the network, with the evidence. */
#pragma once

#include "recorder/fit/observation.h"

/* The host groups, each exchange's group, and what connections show by themselves: round trip and lookup. */
void fit_hosts(Network *network, const GPtrArray *observations);

/* A part of fit_hosts. */
void fit_protocols(HostGroup *group, const GPtrArray *openers, const GPtrArray *observations);

/* Bandwidth, queue, loss and uplink. */
void fit_link(Network *network, const GPtrArray *observations);

void fit_tls(Network *network, const GPtrArray *observations);

/* Each exchange's server time and pauses, under the network as it stands. */
void fit_times(const Network *network, const GPtrArray *observations);

/* Takes the queue out of the round trip of hosts that were only ever reached on a busy link. Needs fit_times before. */
void fit_queued_round_trips(Network *network, const GPtrArray *observations);

/* How each server sends: initial window, congestion control, order and send buffer; and the queue, more exactly. Needs
 * fit_times before, and spoils its results. */
void fit_senders(Network *network, const GPtrArray *observations);

/* The first exchange (Exchange *) of each of the group's connections. The caller frees the array. */
GPtrArray *fit_openers(const HostGroup *group, const GPtrArray *observations);
