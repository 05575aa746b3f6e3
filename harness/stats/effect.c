#include "harness/stats/effect.h"

#include <math.h>

/* A comparison with NAN is false, so a missing interval shows nothing. */
static bool is_wholly_beyond(Difference difference, double bound_ms)
{
    return difference.low > bound_ms || difference.high < -bound_ms;
}

Effect effect_judge(FigureChange change, Looks looks, guint figures)
{
    Paired paired = change.paired;
    double threshold_ms = change.threshold_ms, risk = looks_interval_risk(looks, paired.pairs);
    double share = 2.0 / MAX(figures, 2); /* the looks' risks are those of two figures */
    Difference difference = paired_difference(paired, risk);
    bool is_strict = is_wholly_beyond(paired_difference(paired, share * looks_change_risk(looks, paired.pairs)), 0);
    /* Two or three pairs can pass no strict test, however large the change. Whoever asked for them gets an answer. */
    bool is_lenient = !looks.repeated && paired.pairs < LOOKS_FIRST &&
                      is_wholly_beyond(paired_difference(paired, share * risk), threshold_ms);
    bool is_real = fabs(difference.delta) > threshold_ms && (is_strict || is_lenient);
    bool is_within = difference.low >= -threshold_ms && difference.high <= threshold_ms;
    Verdict change_is = difference.delta < 0 ? VERDICT_FASTER : VERDICT_SLOWER;
    return (Effect){is_real     ? change_is
                    : is_within ? VERDICT_SAME
                                : VERDICT_INCONCLUSIVE,
                    difference, threshold_ms, is_strict && difference.delta > threshold_ms};
}

bool effect_is_clearly(Effect effect, Verdict verdict)
{
    return effect.verdict == verdict && is_wholly_beyond(effect.difference, effect.threshold_ms);
}
