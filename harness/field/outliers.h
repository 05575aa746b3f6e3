/* Pairs in which the real server was slow for one side. They stay in the verdict; a second comparison shows whether
 * they made it. */
#pragma once

#include "harness/pairing/trial.h"

typedef struct {
    guint round; /* from 1 */
    const Variant *variant;
    const char *request; /* "document" or "gate" */
    double wait_ms, usual_ms;
} Outlier;

typedef struct {
    GArray *loads;      /* Outlier, by round; owned */
    Comparison without; /* over the other pairs */
} Outliers;

/* Of `candidate` against the base of the concluded `trial`, which must outlive the result. */
Outliers *outliers_find(const Trial *trial, const Variant *candidate);
void outliers_free(Outliers *outliers);
