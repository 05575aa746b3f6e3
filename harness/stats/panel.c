#include "harness/stats/panel.h"

/* How many figures show each thing. */
typedef struct {
    guint verdicts[VERDICT_MIXED];
    guint clearly_better, clearly_worse;
    guint seem_better;  /* by their means alone */
    guint may_be_worse; /* their intervals do not rule it out */
    guint may_hide_loss;
} Tally;

static Tally tally_up(Panel panel)
{
    Tally tally = {0};
    for (guint i = 0; i < panel.count; i++) {
        Effect effect = effect_judge(panel.changes[i], panel.looks, panel.figures);
        tally.verdicts[effect.verdict]++;
        tally.clearly_better += effect_is_clearly(effect, VERDICT_FASTER);
        tally.clearly_worse += effect_is_clearly(effect, VERDICT_SLOWER);
        tally.seem_better += effect.difference.delta < -effect.threshold_ms;
        /* Noise can hide a loss behind a harmless mean, and a figure that only one build has may hide any. */
        tally.may_hide_loss += effect.verdict != VERDICT_FASTER && !(effect.difference.delta <= effect.threshold_ms &&
                                                                     effect.difference.high <= 2 * effect.threshold_ms);
        tally.may_be_worse += !(effect.difference.high <= effect.threshold_ms);
    }
    return tally;
}

static Verdict verdict_of(const Tally *tally)
{
    if (tally->verdicts[VERDICT_SLOWER])
        return tally->verdicts[VERDICT_FASTER] ? VERDICT_MIXED : VERDICT_SLOWER;
    if (tally->verdicts[VERDICT_FASTER])
        return tally->may_hide_loss ? VERDICT_INCONCLUSIVE : VERDICT_FASTER;
    return tally->verdicts[VERDICT_SAME] && !tally->verdicts[VERDICT_INCONCLUSIVE] ? VERDICT_SAME
                                                                                   : VERDICT_INCONCLUSIVE;
}

Verdict panel_verdict(Panel panel)
{
    Tally tally = tally_up(panel);
    return verdict_of(&tally);
}

bool panel_is_known(Panel panel)
{
    Tally tally = tally_up(panel);
    Verdict verdict = verdict_of(&tally);
    if (verdict == VERDICT_FASTER)
        return tally.clearly_better && !tally.may_be_worse;
    if (verdict == VERDICT_SLOWER || verdict == VERDICT_MIXED)
        return tally.clearly_worse && (verdict == VERDICT_MIXED || !tally.seem_better);
    return verdict == VERDICT_SAME;
}

guint panel_pairs_needed(Panel panel)
{
    g_autofree FigureChange *changes = g_memdup2(panel.changes, panel.count * sizeof *changes);
    guint have = 0;
    for (guint i = 0; i < panel.count; i++)
        have = MAX(have, changes[i].paired.pairs);
    if (have < 2)
        return LOOKS_FIRST;
    panel.changes = changes;
    for (guint pairs = MAX(have + 2 - have % 2, LOOKS_FIRST); pairs <= LOOKS_LAST; pairs += 2) {
        for (guint i = 0; i < panel.count; i++)
            changes[i].paired.pairs = changes[i].paired.pairs > 1 ? pairs : changes[i].paired.pairs;
        if (panel_verdict(panel) != VERDICT_INCONCLUSIVE)
            return pairs;
    }
    return 0;
}
