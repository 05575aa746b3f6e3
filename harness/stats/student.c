#include "harness/stats/student.h"

#include <math.h>

/* The chance that |t| is below sqrt(freedom) * tan(angle), which for a whole freedom is a finite series. */
static double chance_within(guint freedom, double angle)
{
    double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;
    for (guint power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return freedom % 2 ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum;
}

double student_critical(guint freedom, double risk)
{
    double low = 0, high = G_PI_2;
    while (high - low > 1e-9) {
        double middle = (low + high) / 2;
        *(chance_within(freedom, middle) < 1 - risk ? &low : &high) = middle;
    }
    return sqrt(freedom) * tan(low);
}
