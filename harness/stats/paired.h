/* The difference between two builds that were measured in pairs, so that what hit both sides of a pair cancels. */
#pragma once

#include <glib.h>

/* The mean of candidate less base, with its 95% Student t interval. All NAN of no pairs; one pair has no interval. */
typedef struct {
    double delta, low, high;
} Difference;

/* Pairs with a NAN are left out. `step` is the grain of the measurements, or 0: samples that agree only because they
 * were rounded alike must not pass for exact, so the variance is never taken to be below that of the rounding. */
Difference paired_difference(const double *base, const double *candidate, guint pairs, double step);

/* The 97.5th percentile of Student's t; `freedom` is at least 1. */
double paired_critical_t(guint freedom);
