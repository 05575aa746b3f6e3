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

/* Whether a change of `change_ms` in the paint `other` leaves room for `verdict`, which the first paint has shown. */
static bool leaves_room(PaintChange other, double change_ms, Verdict verdict)
{
    return (verdict == VERDICT_FASTER ? change_ms : -change_ms) <= verdict_threshold_ms(other.base_ms);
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
    if (is_change(of_lcp) && leaves_room(fcp, fcp.difference.delta, of_lcp))
        return of_lcp;
    /* The LCP matters more, so the FCP decides alone only if the LCP is known not to go the other way. */
    double bound_ms = of_fcp == VERDICT_FASTER ? lcp.difference.high : lcp.difference.low;
    if (is_change(of_fcp) && leaves_room(lcp, bound_ms, of_fcp))
        return of_fcp;
    return VERDICT_INCONCLUSIVE;
}

const char *verdict_name(Verdict verdict)
{
    static const char *const names[] = {"inconclusive", "same", "faster", "slower", "mixed"};
    return names[verdict];
}
