#include "harness/stats/paired.h"

#include "harness/stats/student.h"

#include <math.h>

Paired paired_sum_up(const double *differences, guint count, double step)
{
    guint pairs = 0;
    double mean = 0, squares = 0;
    for (guint i = 0; i < count; i++) {
        if (isnan(differences[i]))
            continue;
        double from_old_mean = differences[i] - mean;
        mean += from_old_mean / ++pairs;
        squares += from_old_mean * (differences[i] - mean);
    }
    double rounding = 2 * step * step / 12; /* a uniform error on each side */
    return (Paired){pairs, pairs ? mean : NAN, pairs > 1 ? sqrt(fmax(squares / (pairs - 1), rounding)) : NAN};
}

Difference paired_difference(Paired paired, double risk)
{
    double half =
        paired.pairs > 1 ? student_critical(paired.pairs - 1, risk) * paired.deviation / sqrt(paired.pairs) : NAN;
    return (Difference){paired.mean, paired.mean - half, paired.mean + half};
}
