/* The order of a trial's loads, and which of them count. It knows nothing of browsers or servers.
 *
 *   warm-up   A B C    not measured
 *   round 1   A B C    one seed for each round
 *   round 2   C B A    a block is a round and its mirror, so that a drift hits all builds alike
 *   round 3   B C A    each block starts one build later, so that each build takes each place
 *   round 4   A C B
 */
#pragma once

#include "harness/pairing/trial.h"

/* How often one load may be disturbed before the machine counts as busy for good. */
enum { ROUNDS_DISTURBED_ATTEMPTS = 4 };

/* Loads trial->variants[variant] once. Fails with ERROR_INVALID_LOAD if another try may work. */
typedef Sample *(*Loader)(void *data, guint variant, uint64_t seed, bool warm_up, GError **error);

typedef struct {
    uint32_t seed;
    bool allow_busy; /* keep disturbed loads */
    Loader loader;
    void *data;
    gint64 (*clock_us)(void); /* NULL: the real one */

    /* Whether a later variant needs no more pairs. NULL: by its paints. */
    bool (*is_known)(void *data, guint variant);
    /* Whether a variant is to be loaded no more. The rounds end when the first is, or all others are. May be NULL. */
    bool (*is_out)(void *data, guint variant);
} RoundsOptions;

/* Plays as many rounds as the trial's rule asks for, and gives each variant that is not out one sample for each. Notes
 * the void loads, what makes the result invalid, and why it stopped. */
bool rounds_play(Trial *trial, const RoundsOptions *options, GError **error);
