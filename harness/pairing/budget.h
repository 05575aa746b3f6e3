/* Absolute limits. They bind every build but the base, which is only there to be compared with, unless it is alone. */
#pragma once

#include "harness/pairing/trial.h"

typedef struct {
    const Variant *variant;
    Metric metric;
    double limit, value; /* NAN if the metric was not measured, or on a page that seems broken */
    bool ok;             /* false for NAN */
    guint loads_over;    /* of all the variant's loads */
} BudgetCheck;

/* One BudgetCheck for each limit and build of the concluded `trial`. The caller owns the array. */
GArray *budget_check(const Trial *trial);

/* Says why a build that seems broken keeps none. */
void budget_warn(Trial *trial);

bool budget_is_broken(const Trial *trial);
