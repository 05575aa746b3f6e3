/* A build's figures over its loads. A load that was rejected has none. */
#pragma once

#include "harness/interact/figure.h"
#include "harness/pairing/variant.h"

/* NULL for a load that was rejected. */
const PhaseReading *readings_at(const Variant *variant, guint round, guint phase);

/* NAN for one. */
double readings_value(const Variant *variant, guint round, guint phase, Figure figure);

/* As samples_quantile. */
double readings_quantile(const Variant *variant, guint phase, Figure figure, double fraction);

/* How many rounds both have played. */
guint readings_pairs(const Variant *base, const Variant *candidate);

Paired readings_paired(const Variant *base, const Variant *candidate, guint phase, Figure figure);

enum { READINGS_MOST_MEASURES = 50 };

typedef struct {
    const char *name;       /* a sample's */
    double count, total_ms; /* medians; a load without it counts as 0 */
} MeasureSummary;

/* A new array of MeasureSummary: the longest, and those first. */
GArray *readings_measures(const Variant *variant, guint phase);

Paired readings_paired_measure(const Variant *base, const Variant *candidate, guint phase, const char *name);
