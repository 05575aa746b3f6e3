/* The parts of a report that a replay and a field run share. The trial must be concluded. The caller owns each JSON
 * result. */
#pragma once

#include "base/json.h"
#include "harness/pairing/trial.h"
#include "harness/report/text.h"

/* valid, invalidReasons, warnings, comparisons, variants, runs, voidLoadCount, voidLoads, machine, sampling
 * and budgets. */
json_t *trial_to_json(const Trial *trial);

/* The same without `budgets`, around other variants and comparisons, which it takes. */
json_t *rounds_to_json(const Trial *trial, json_t *variants, json_t *comparisons);

/* `requests` holds Unrecorded *. */
json_t *unrecorded_to_json(const GPtrArray *requests, bool with_nearest);

/* delta, low and high. */
json_t *difference_to_json(Difference difference);

/* verdict, base, metrics and criticalPath. */
json_t *comparison_to_json(const Variant *base, const Comparison *comparison);

/* The concerns of both; `candidate` may be NULL. */
json_t *concerns_to_json(const Variant *base, const Variant *candidate);

/* A table for each comparison, or for a variant that stands alone. */
void trial_tables_to_text(Text *text, const Trial *trial);

/* Adds the verdict and the changes in the paints to the current line, and ends it. */
void comparison_to_text(Text *text, const Variant *base, const Comparison *comparison);

void concerns_to_text(Text *text, const Variant *variant);

/* The verdict on `candidate`, with the concerns of both sides and the noise beneath it. */
void verdict_to_text(Text *text, const Trial *trial, const Variant *candidate);

/* The budgets, why the trial is not valid, and the warnings; without the concerns if they have been shown. */
void trial_warnings_to_text(Text *text, const Trial *trial, bool concerns_shown);
