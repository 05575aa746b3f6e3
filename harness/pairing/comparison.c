#include "harness/pairing/comparison.h"

#include <math.h>

typedef struct {
    const Trial *trial;
    const Variant *candidate;
    const bool *left_out;
} Pairs;

static double metric_of(const Sample *sample, guint metric)
{
    return sample->metrics[metric];
}

static double row_of(const Sample *sample, guint row)
{
    return sample->run->rows_ms[row];
}

static Paired sum_up(Pairs pairs, SampleReader value_of, guint which, bool is_paint)
{
    const Variant *base = pairs.trial->variants->pdata[0];
    guint count = base->samples->len;
    g_autofree double *differences = g_new(double, count);
    for (guint i = 0; i < count; i++)
        differences[i] = pairs.left_out && pairs.left_out[i] ? NAN
                                                             : value_of(variant_sample(pairs.candidate, i), which) -
                                                                   value_of(variant_sample(base, i), which);
    return paired_sum_up(differences, count, is_paint ? VERDICT_PAINT_STEP_MS : 0);
}

static Difference differ(Pairs pairs, SampleReader value_of, guint which, bool is_paint)
{
    Paired paired = sum_up(pairs, value_of, which, is_paint);
    Looks looks = rule_looks(&pairs.trial->rule, pairs.trial->variants->len);
    return paired_difference(paired, looks_interval_risk(looks, paired.pairs));
}

Difference variant_differ(const Trial *trial, const Variant *candidate, SampleReader value_of, guint which,
                          bool is_paint)
{
    return differ((Pairs){trial, candidate, NULL}, value_of, which, is_paint);
}

static FigureChange change_in(Pairs pairs, Metric paint)
{
    double base_ms = variant_summary(pairs.trial->variants->pdata[0], paint, NULL);
    return (FigureChange){sum_up(pairs, metric_of, paint, true), rule_threshold_ms(&pairs.trial->rule, base_ms)};
}

Evidence comparison_evidence(const Trial *trial, const Variant *candidate, const bool *left_out)
{
    Pairs pairs = {trial, candidate, left_out};
    return (Evidence){change_in(pairs, METRIC_FCP), change_in(pairs, METRIC_LCP),
                      rule_looks(&trial->rule, trial->variants->len)};
}

Comparison comparison_by_times(const Trial *trial, const Variant *candidate, const bool *left_out)
{
    Pairs pairs = {trial, candidate, left_out};
    Comparison comparison = {.evidence = comparison_evidence(trial, candidate, left_out)};
    comparison.verdict = comparison.by_times = verdict_reach(&comparison.evidence);
    comparison.pairs = comparison.evidence.lcp.paired.pairs;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        comparison.metrics[metric] = differ(pairs, metric_of, metric, metric == METRIC_LCP || metric == METRIC_FCP);
    /* A percentile belongs to no pair. */
    comparison.metrics[METRIC_LCP_P75] =
        (Difference){variant_summary(candidate, METRIC_LCP_P75, left_out) -
                         variant_summary(trial->variants->pdata[0], METRIC_LCP_P75, left_out),
                     NAN, NAN};
    for (Row row = 0; row < ROW_COUNT; row++)
        comparison.rows[row] = differ(pairs, row_of, row, row == ROW_LCP || row == ROW_FCP || row == ROW_AFTER_GATE);
    return comparison;
}
