/* The difference between two builds that were measured in pairs, so that what hit both sides of a pair cancels. */
#pragma once

#include <glib.h>

/* Of candidate less base. No pairs have a NAN mean, and fewer than two a NAN deviation. */
typedef struct {
    guint pairs;
    double mean, deviation;
} Paired;

/* A mean with its Student t interval. */
typedef struct {
    double delta, low, high;
} Difference;

/* Differences that are NAN are left out. `step` is the grain of the measurements, or 0: samples that agree only as
 * they were rounded alike must not pass for exact, so the deviation is never taken to be below that of the rounding. */
Paired paired_sum_up(const double *differences, guint count, double step);

/* The interval misses the truth with the chance `risk`. */
Difference paired_difference(Paired paired, double risk);
