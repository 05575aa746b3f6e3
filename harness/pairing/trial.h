/* Variants loaded in turn, then compared: what a replay and a field run have in common.
 *
 *   trial_new -> trial_add_variant... -> rounds_play (rounds.h) -> trial_conclude
 *
 * A Trial owns all that it points to.
 */
#pragma once

#include "harness/pairing/rule.h"
#include "harness/pairing/variant.h"

/* A load that was thrown away. */
typedef struct {
    const Variant *variant;
    guint round; /* from 1 */
    char *reason;
} VoidLoad;

/* What ended the rounds: their given number, a known answer, the time, RULE_MAX_ROUNDS, that no more could help, or
 * that nothing was left to compare. */
typedef enum { STOP_RUNS, STOP_KNOWN, STOP_TIME, STOP_MOST, STOP_INVALID, STOP_REJECTED } Stop;

typedef struct {
    Rule rule;
    Stop stop;
    GPtrArray *variants;        /* Variant *; the first is the base */
    GPtrArray *void_loads;      /* VoidLoad * */
    GPtrArray *invalid_reasons; /* char *; empty if the result is valid */
    GPtrArray *warnings;        /* char *, with the line of each concern */
    guint cores;
    guint disturbed_loads;   /* among those that were kept */
    Disturbance disturbance; /* from trial_conclude, over the loads kept: the timers' sums, and the worst of the rest */
} Trial;

Trial *trial_new(const Rule *rule);
void trial_free(Trial *trial);

/* `dist` may be NULL. */
void trial_add_variant(Trial *trial, const char *name, const char *dist);

bool trial_is_valid(const Trial *trial);

/* How many have been played. */
guint trial_rounds(const Trial *trial);

void trial_warn(Trial *trial, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A warning about one variant that is also to stand beside each verdict that rests on that variant. */
void trial_add_concern(Trial *trial, Variant *variant, ConcernKind kind, const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Summarises, compares and warns, once all loads are in. A variant's `breakage` may be set before. */
void trial_conclude(Trial *trial);

/* Two steps of that, for a trial that is judged otherwise. The second adds a concern, and returns true, if `candidate`
 * has a page error that the base lacks. */
void trial_sum_disturbances(Trial *trial);
bool trial_warn_of_errors(Trial *trial, Variant *candidate);

/* comparison_by_times, but with no verdict that an invalid trial or a broken page would make false. */
Comparison trial_compare(const Trial *trial, const Variant *candidate, const bool *left_out);

/* Whether a comparison is `slower` or `mixed`. */
bool trial_found_regression(const Trial *trial);

/* Whether one would be, but for a broken base. */
bool trial_withheld_regression(const Trial *trial);

/* Whether the comparison of `candidate` is inconclusive from noise alone. */
bool trial_is_noisy(const Trial *trial, const Variant *candidate);

/* Whether it is, and a trial of at most RULE_MAX_ROUNDS may be expected to settle it. */
bool trial_can_settle(const Trial *trial, const Variant *candidate);

/* The --runs with which such comparisons should be made again; 0 if there are none. */
guint trial_rounds_advised(const Trial *trial);
