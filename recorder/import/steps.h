/* The steps of an import, in their order. A fit says of each value how well the HAR shows it. */
#pragma once

#include "recorder/fit.h"
#include "recorder/import/trips.h"

/* A part of trips_new: the load's cookies, and the other values that must not reach the archive. */
void import_add_credentials(const Trips *trips);

/* The host groups, each trip's group, and what connecting to each takes. */
void import_fit_hosts(Network *network, const Trips *trips);

void import_fit_bandwidth(Network *network, const Trips *trips);

/* ServerTimes, for each of the load's requests; the caller owns the array. Also guesses the size of TLS records.
 */
GArray *import_fit_waits(Network *network, Trips *trips);

/* The notes on what the HAR could not show. */
void import_add_notes(Archive *archive, const Har *har, const Visit *visit, const Trips *trips);
