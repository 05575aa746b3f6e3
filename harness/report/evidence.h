/* What stands behind the verdicts of a concluded trial: why sampling ended, the noise, and the budgets. */
#pragma once

#include "base/json.h"
#include "harness/pairing/trial.h"
#include "harness/report/text.h"

/* Adds `budgets` to the trial's object, and `morePairs` and `noise` to each of its comparisons. */
void evidence_add_to_json(json_t *json, const Trial *trial);

/* Lines to stand beneath the verdict on `candidate`. */
void evidence_to_text(Text *text, const Trial *trial, const Variant *candidate);

void evidence_budgets_to_text(Text *text, const Trial *trial);
