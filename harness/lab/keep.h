/* Keep or revert: what a measurement says of a change, and whether its build may become the baseline. */
#pragma once

#include "base/json.h"
#include "harness/pairing/trial.h"

/* What a build was measured beside. Only with BESIDE_PAIRED does its trial have two variants. */
typedef enum { BESIDE_NOTHING, BESIDE_INCOMPARABLE, BESIDE_IDENTICAL, BESIDE_PAIRED } Beside;

/* Adds `probe`, `keep`, `keepReason`, `paintComparison` and `baselineDelta` for a concluded trial to `result`, which
 * has its `guard`. */
void keep_add(json_t *result, const Trial *trial, Beside beside);

/* For each metric, `prev`, `curr`, `delta` and `pct`. The caller owns it. */
json_t *keep_delta(const json_t *previous_metrics, const json_t *metrics);

/* Why the build of that result is not fit to be a baseline; NULL if it is. The caller frees it. */
char *keep_fault(const json_t *result);

/* Gives `result`, which may be NULL, its `original`, from standing_to_json. While that or its `parity` speaks against
 * the build, `keep` is false, and `overruled` holds what the times alone said; once neither does, they count again. */
void keep_review(json_t *result, json_t *original);

/* Whether these two show that it renders differently. */
bool keep_differs(const json_t *result);

/* Whether its pairs showed a paint to be later. */
bool keep_regressed(const json_t *result);
