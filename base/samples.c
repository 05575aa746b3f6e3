#include "base/samples.h"

#include <math.h>
#include <stdlib.h>

GArray *samples_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(double));
}

void samples_add(GArray *samples, double value)
{
    if (!isnan(value))
        g_array_append_val(samples, value);
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double samples_quantile(const GArray *samples, double fraction)
{
    if (samples->len == 0)
        return NAN;
    g_autofree double *sorted = g_memdup2(samples->data, samples->len * sizeof(double));
    qsort(sorted, samples->len, sizeof(double), compare_doubles);
    double position = fraction * (samples->len - 1);
    double below = sorted[(guint)floor(position)], above = sorted[(guint)ceil(position)];
    return below + (above - below) * (position - floor(position));
}

double samples_median(const GArray *samples)
{
    return samples_quantile(samples, 0.5);
}
