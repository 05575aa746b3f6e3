/* Sweeps of made-up loads. A load's times depend only on its cell, build and seed, so any share of the work agrees with
 * the whole. B gains 400 ms below 5 Mbit/s, loses 300 ms on a slowed CPU above that, and is otherwise like A. */
#pragma once

#include "fixtures.h"
#include "harness/ledger/provenance.h"
#include "harness/sweep/sweep.h"

/* With this seed, B also has an FCP that is 200 ms sooner in every cell. */
enum { GRID_SEED_EARLY_FCP = 41 };

/* The builds A and B. `networks` is a list such as "slow,far", for a sweep at 1x and 4x; NULL for a plain replay. */
Sweep *grid_new(const ReplayOptions *options, const char *networks);

/* A Measurer. It fails on `fiber`; on `cable` B is too noisy for a verdict, and on `3g` the machine is busy. */
bool grid_measure(Replay *replay, GError **error);

Provenance *grid_provenance(const Archive *archive);

/* The JSON of a concluded one. */
json_t *grid_json(const Sweep *sweep);
