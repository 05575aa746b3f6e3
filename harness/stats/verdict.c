#include "harness/stats/verdict.h"

#include <math.h>
#include <stdbool.h>

double verdict_threshold_ms(double base_ms)
{
    return fmax(30, 0.02 * base_ms);
}

/* A comparison with NAN is false, so a missing interval shows nothing. */
static Verdict judge(PaintChange change)
{
    Difference difference = change.difference;
    double threshold = verdict_threshold_ms(change.base_ms);
    if (difference.delta < -threshold && difference.high < 0)
        return VERDICT_FASTER;
    if (difference.delta > threshold && difference.low > 0)
        return VERDICT_SLOWER;
    if (difference.low >= -threshold && difference.high <= threshold)
        return VERDICT_SAME;
    return VERDICT_INCONCLUSIVE;
}

/* Whether the estimate of `other` leaves room for `verdict`, which the first paint has shown. */
static bool leaves_room(PaintChange other, Verdict verdict)
{
    double against = verdict == VERDICT_FASTER ? other.difference.delta : -other.difference.delta;
    return against <= verdict_threshold_ms(other.base_ms);
}

static bool is_change(Verdict verdict)
{
    return verdict == VERDICT_FASTER || verdict == VERDICT_SLOWER;
}

Verdict verdict_reach(PaintChange fcp, PaintChange lcp)
{
    Verdict of_fcp = judge(fcp), of_lcp = judge(lcp);
    if (of_fcp == of_lcp)
        return of_lcp;
    if (is_change(of_fcp) && is_change(of_lcp))
        return VERDICT_MIXED;
    if (is_change(of_lcp) && leaves_room(fcp, of_lcp))
        return of_lcp;
    if (is_change(of_fcp) && leaves_room(lcp, of_fcp))
        return of_fcp;
    return VERDICT_INCONCLUSIVE;
}

const char *verdict_name(Verdict verdict)
{
    static const char *const names[] = {"inconclusive", "same", "faster", "slower", "mixed"};
    return names[verdict];
}
