/* Order statistics of measurements. NAN stands for "not measured" throughout the program. */
#pragma once

#include <glib.h>

/* A new, empty GArray of double. */
GArray *samples_new(void);

/* Appends `value` unless it is NAN. */
void samples_add(GArray *samples, double value);

/* The quantile (0 is the least, 1 the greatest), interpolated; NAN of no samples. Keeps the order of `samples`. */
double samples_quantile(const GArray *samples, double fraction);

double samples_median(const GArray *samples);
