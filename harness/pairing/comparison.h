/* A build against the base, pair by pair. Both have as many samples. `left_out` marks the rounds that do not count,
 * or is NULL. */
#pragma once

#include "harness/pairing/trial.h"

typedef double (*SampleReader)(const Sample *sample, guint which);

/* Any value of the samples, with an interval by the trial's rule. A paint comes in steps. */
Difference variant_differ(const Trial *trial, const Variant *candidate, SampleReader value_of, guint which,
                          bool is_paint);

/* What the verdict is reached from. It may be asked for between rounds. */
Evidence comparison_evidence(const Trial *trial, const Variant *candidate, const bool *left_out);

/* What the times say, whatever else is wrong. */
Comparison comparison_by_times(const Trial *trial, const Variant *candidate, const bool *left_out);
