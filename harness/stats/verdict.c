#include "harness/stats/verdict.h"

#include <math.h>

static bool is_change(Verdict verdict)
{
    return verdict == VERDICT_FASTER || verdict == VERDICT_SLOWER;
}

static Effect judge(FigureChange change, Looks looks)
{
    return effect_judge(change, looks, 2);
}

/* Whether a change of `change_ms` in the paint `other` leaves room for `verdict`, which the first paint has shown. */
static bool leaves_room(Effect other, double change_ms, Verdict verdict)
{
    return (verdict == VERDICT_FASTER ? change_ms : -change_ms) <= other.threshold_ms;
}

/* The verdict that rests on no doubt about which way the other paint went. */
static Verdict combine(Effect fcp, Effect lcp)
{
    if (fcp.verdict == lcp.verdict)
        return lcp.verdict;
    if (is_change(fcp.verdict) && is_change(lcp.verdict))
        return VERDICT_MIXED;
    if (is_change(lcp.verdict) && leaves_room(fcp, fcp.difference.delta, lcp.verdict))
        return lcp.verdict;
    /* The LCP matters more, so the FCP decides alone only if the LCP is known not to go the other way. */
    double bound_ms = fcp.verdict == VERDICT_FASTER ? lcp.difference.high : lcp.difference.low;
    if (is_change(fcp.verdict) && leaves_room(lcp, bound_ms, fcp.verdict))
        return fcp.verdict;
    return VERDICT_INCONCLUSIVE;
}

Verdict verdict_reach(const Evidence *evidence)
{
    Effect fcp = judge(evidence->fcp, evidence->looks), lcp = judge(evidence->lcp, evidence->looks);
    if (!fcp.is_surely_worse && !lcp.is_surely_worse)
        return combine(fcp, lcp);
    /* Neither paint may regress, so doubt about the other one cannot excuse a loss. */
    Effect other = lcp.is_surely_worse ? fcp : lcp;
    return other.difference.delta < -other.threshold_ms ? VERDICT_MIXED : VERDICT_SLOWER;
}

bool verdict_is_known(const Evidence *evidence)
{
    Effect fcp = judge(evidence->fcp, evidence->looks), lcp = judge(evidence->lcp, evidence->looks);
    Verdict verdict = combine(fcp, lcp);
    if (verdict == VERDICT_FASTER)
        return (effect_is_clearly(fcp, verdict) || effect_is_clearly(lcp, verdict)) &&
               fcp.difference.high <= fcp.threshold_ms && lcp.difference.high <= lcp.threshold_ms;
    if (verdict == VERDICT_SLOWER || verdict == VERDICT_MIXED)
        return effect_is_clearly(fcp, VERDICT_SLOWER) || effect_is_clearly(lcp, VERDICT_SLOWER);
    return verdict == VERDICT_SAME;
}

/* Whether that many pairs would give a verdict, if the true changes were `errors` standard errors from the means. */
static bool would_settle(Evidence evidence, guint pairs, double errors)
{
    Paired *paints[] = {&evidence.fcp.paired, &evidence.lcp.paired};
    for (size_t i = 0; i < G_N_ELEMENTS(paints); i++) {
        paints[i]->mean += errors * paints[i]->deviation / sqrt(paints[i]->pairs);
        paints[i]->pairs = pairs;
    }
    return verdict_reach(&evidence) != VERDICT_INCONCLUSIVE;
}

guint verdict_pairs_needed(const Evidence *evidence)
{
    guint have = evidence->lcp.paired.pairs;
    if (have < 2)
        return LOOKS_FIRST;
    /* A mean that lies at the threshold most often does so by chance, and will move off it. */
    for (guint pairs = MAX(have + 2 - have % 2, LOOKS_FIRST); pairs <= VERDICT_MOST_PAIRS; pairs += 2 + pairs / 40 * 2)
        if (would_settle(*evidence, pairs, 0) ||
            (would_settle(*evidence, pairs, -1) && would_settle(*evidence, pairs, 1)))
            return pairs;
    return 0;
}

const char *verdict_name(Verdict verdict)
{
    static const char *const names[] = {"inconclusive", "same", "faster", "slower", "mixed"};
    return names[verdict];
}
