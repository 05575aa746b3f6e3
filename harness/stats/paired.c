#include "harness/stats/paired.h"

#include <math.h>

double paired_critical_t(guint freedom)
{
    static const double exact[] = {12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646, 2.3060, 2.2622, 2.2281};
    if (freedom <= G_N_ELEMENTS(exact))
        return exact[freedom - 1];
    /* Fisher's expansion about the normal quantile is good to four figures from here on. */
    double n = freedom;
    return 1.959964 + 2.372271 / n + 2.822499 / (n * n) + 2.555850 / (n * n * n);
}

Difference paired_difference(const double *base, const double *candidate, guint pairs, double step)
{
    guint count = 0;
    double mean = 0, squares = 0;
    for (guint i = 0; i < pairs; i++) {
        double difference = candidate[i] - base[i];
        if (isnan(difference))
            continue;
        double from_old_mean = difference - mean;
        mean += from_old_mean / ++count;
        squares += from_old_mean * (difference - mean);
    }
    if (count < 2)
        return (Difference){count ? mean : NAN, NAN, NAN};
    double rounding = 2 * step * step / 12; /* a uniform error on each side */
    double half = paired_critical_t(count - 1) * sqrt(fmax(squares / (count - 1), rounding) / count);
    return (Difference){mean, mean - half, mean + half};
}
