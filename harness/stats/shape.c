#include "harness/stats/shape.h"

#include "base/samples.h"
#include "harness/stats/paired.h"

#include <math.h>

enum { LEAST_FOR_HUMPS = 6 };

Fence shape_fence(const GArray *values, double sigmas, double least)
{
    double usual = samples_median(values);
    g_autoptr(GArray) deviations = samples_new();
    for (guint i = 0; i < values->len; i++)
        samples_add(deviations, fabs(g_array_index(values, double, i) - usual));
    return (Fence){usual, fmax(sigmas * 1.4826 * samples_median(deviations), least)};
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double squares_of(Paired group)
{
    return group.deviation * group.deviation * (group.pairs - 1);
}

bool shape_find_humps(const GArray *values, double least, Humps *humps)
{
    guint count = values->len;
    if (count < LEAST_FOR_HUMPS)
        return false;
    g_autoptr(GArray) sorted = g_array_copy((GArray *)values);
    g_array_sort(sorted, by_value);
    const double *value = (const double *)sorted->data;
    double least_squares = INFINITY, gap = 0;
    for (guint split = 2; split + 2 <= count; split++) {
        Paired low = paired_sum_up(value, split, 0), high = paired_sum_up(value + split, count - split, 0);
        if (squares_of(low) + squares_of(high) < least_squares) {
            least_squares = squares_of(low) + squares_of(high);
            gap = value[split] - value[split - 1];
            *humps = (Humps){low.mean, high.mean, low.pairs, high.pairs};
        }
    }
    /* Few values from one hump often leave a gap by chance, so they need a wider one. */
    return gap > least && gap > (1 + 36.0 / count) * sqrt(least_squares / (count - 2));
}
