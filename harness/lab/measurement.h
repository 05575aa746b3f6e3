/* The timed loads of a target, in pairs with its baseline if it has one, and runtime-metrics.json.
 *
 *   measurement_new -> measurement_take -> measurement_keep
 *
 * A Measurement owns all that it points to, but for its target. */
#pragma once

#include "harness/lab/baseline.h"
#include "harness/lab/keep.h"

#define MEASUREMENT_FILE "runtime-metrics.json"

/* The pairs of a comparison that may not stop early. */
enum { MEASUREMENT_FULL_PAIRS = 10 };

typedef enum { PIN_NEVER, PIN_IF_FIRST, PIN_ASKED } PinWish;

typedef struct {
    Rule rule; /* with no `rounds`: REPLAY_RUNS loads, or pairs until the answer is known */
    bool is_quick, never_stops_early, films;
    PinWish pin;
    const char *against; /* a build's folder in place of the baseline, or NULL */
    const char *label;   /* or NULL */
} MeasurementOptions;

typedef struct {
    const Target *target;
    MeasurementOptions options;
    Baseline baseline;
    Saved previous;
    Beside beside;
    char *base_digest; /* of the build that it is compared with; or NULL */
    Replay *replay;    /* its last variant is the target's build */

    /* From measurement_take. */
    Stage *stage; /* still open, and with the target's dist at index 0 */
    json_t *result;
} Measurement;

/* It refuses all that it can before a browser starts. What `options` point to must outlive it. The caller holds
 * the target's lock. */
Measurement *measurement_new(const Target *target, const MeasurementOptions *options, GError **error);
void measurement_free(Measurement *measurement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Measurement, measurement_free)

bool measurement_take(Measurement *measurement, GError **error);

/* The part of that which needs no browser: makes `result` from the concluded replay. */
void measurement_describe(Measurement *measurement);

/* Saves the result, and pins its build if that is wished and right. The result's `pinned` and `pinNote` say so. */
bool measurement_keep(Measurement *measurement, GError **error);

/* What to do about the result itself, such as to pin a keeper; NULL if nothing. The caller frees it. */
char *measurement_next(const Measurement *measurement);
