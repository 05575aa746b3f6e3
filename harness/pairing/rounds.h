/* The order of a trial's loads, and which of them count. It knows nothing of browsers or servers.
 *
 *   warm-up   A B      not measured
 *   round 1   A B      one seed for each round
 *   round 2   B A      so that a drift hits both sides alike
 */
#pragma once

#include "harness/pairing/trial.h"

/* How often one load may be disturbed before the machine counts as busy for good. */
enum { ROUNDS_DISTURBED_ATTEMPTS = 4 };

/* Loads trial->variants[variant] once. Fails with ERROR_INVALID_LOAD if another try may work. */
typedef Sample *(*Loader)(void *data, guint variant, uint64_t seed, bool warm_up, GError **error);

typedef struct {
    guint runs;
    uint32_t seed;
    bool allow_busy; /* keep disturbed loads */
    Loader loader;
    void *data;
} RoundsOptions;

/* Gives each variant one sample for each round, and notes the void loads and what makes the result invalid. */
bool rounds_play(Trial *trial, const RoundsOptions *options, GError **error);
