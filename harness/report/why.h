/* What moved, in a report. The trial must be concluded. */
#pragma once

#include "base/json.h"
#include "harness/pairing/trial.h"
#include "harness/report/text.h"

/* Adds lcpParts and lcpUrl to each of the `variants` of `json`, and lcpParts, why and requests to each of its
 * `comparisons`. */
void why_add_to_json(json_t *json, const Trial *trial);

/* What goes beneath a verdict: a plot of the pairs, and the sentences. */
void why_to_text(Text *text, const Trial *trial, const Variant *candidate);
