/* The order of a replay's loads, and which of them count. It knows nothing of browsers or servers.
 *
 *   warm-up   A B      not measured
 *   round 1   A B      one seed for each round
 *   round 2   B A      so that a drift hits both sides alike
 */
#pragma once

#include "harness/replay/replay.h"

/* How often one load may be disturbed before the machine counts as busy for good. */
enum { ROUNDS_DISTURBED_ATTEMPTS = 4 };

/* Loads replay->variants[variant] once. Fails with ERROR_INVALID_LOAD if another try may work. */
typedef Sample *(*Loader)(void *data, guint variant, uint64_t seed, bool warm_up, GError **error);

/* Gives each variant one sample for each round, and notes the void loads and what makes the result invalid. */
bool rounds_play(Replay *replay, Loader loader, void *data, GError **error);
