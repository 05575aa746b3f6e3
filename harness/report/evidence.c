#include "harness/report/evidence.h"

#include "harness/pairing/budget.h"
#include "harness/pairing/noise.h"
#include "harness/report/parts.h"

#include <math.h>

enum { ODD_PAIRS_SHOWN = 3 };

static json_t *noise_to_json(const Trial *trial, const Variant *candidate)
{
    g_autoptr(Noise) noise = noise_find(trial, candidate);
    json_t *outliers = json_array(), *humps = json_array();
    for (guint i = 0; i < noise->odd_pairs->len; i++) {
        const OddPair *pair = &g_array_index(noise->odd_pairs, OddPair, i);
        json_array_append_new(outliers, json_pack("{si ss so so}", "round", (int)pair->round, "metric",
                                                  metric_id(pair->paint), "deltaMs", json_from_number(pair->delta_ms),
                                                  "usualMs", json_from_number(pair->usual_ms)));
    }
    for (guint i = 0; i < noise->two_humps->len; i++) {
        const TwoHumps *found = &g_array_index(noise->two_humps, TwoHumps, i);
        json_array_append_new(
            humps, json_pack("{ss ss so si so si}", "variant", found->variant->name, "metric", metric_id(found->paint),
                             "lowMs", json_from_number(found->humps.low), "lowCount", (int)found->humps.low_count,
                             "highMs", json_from_number(found->humps.high), "highCount", (int)found->humps.high_count));
    }
    return json_pack("{so ss? so}", "outliers", outliers, "verdictWithoutOutliers",
                     noise->odd_pairs->len ? verdict_name(noise->without.verdict) : NULL, "humps", humps);
}

static json_t *budgets_to_json(const Trial *trial)
{
    json_t *json = json_array();
    g_autoptr(GArray) checks = budget_check(trial);
    for (guint i = 0; i < checks->len; i++) {
        const BudgetCheck *check = &g_array_index(checks, BudgetCheck, i);
        json_array_append_new(json, json_pack("{ss ss so so sb si}", "variant", check->variant->name, "metric",
                                              metric_id(check->metric), "limit", json_from_number(check->limit),
                                              "value", json_from_number(check->value), "ok", check->ok, "loadsOver",
                                              (int)check->loads_over));
    }
    return json;
}

void evidence_add_to_json(json_t *json, const Trial *trial)
{
    json_object_set_new(json, "budgets", budgets_to_json(trial));
    for (guint i = 1; i < trial->variants->len; i++) {
        const Variant *candidate = trial->variants->pdata[i];
        json_t *comparison = json_object_get(json_object_get(json, "comparisons"), candidate->name);
        guint more = candidate->comparison.more_pairs;
        json_object_set_new(comparison, "morePairs", more ? json_integer(more) : json_null());
        json_object_set_new(comparison, "noise", noise_to_json(trial, candidate));
    }
}

static void show_doubt(Text *text, const Trial *trial, const Variant *candidate)
{
    if (!trial_is_noisy(trial, candidate))
        return;
    text_add(text, TONE_PLAIN, "  ");
    if (trial->stop == STOP_TIME)
        text_add(text, TONE_PLAIN, "the %g s of --max-time ran out; ", trial->rule.time_s);
    guint more = candidate->comparison.more_pairs;
    if (candidate->comparison.evidence.fcp.paired.pairs == 0) {
        text_line(text, TONE_PLAIN, "no pair has an FCP on both sides, so more pairs would not help");
        return;
    }
    if (more)
        text_add(text, TONE_PLAIN, "it would take about %u more pair%s", more, more == 1 ? "" : "s");
    else
        text_add(text, TONE_PLAIN, "it would take over %d pairs", VERDICT_MOST_PAIRS);
    if (!trial_can_settle(trial, candidate))
        text_add(text, TONE_PLAIN, ", and a run has at most %d; raise --threshold, or lessen the noise",
                 RULE_MAX_ROUNDS);
    text_line(text, TONE_PLAIN, "%s", "");
}

static void show_noise(Text *text, const Variant *candidate, const Noise *noise)
{
    for (guint i = 0; i < noise->two_humps->len; i++) {
        const TwoHumps *found = &g_array_index(noise->two_humps, TwoHumps, i);
        text_add(text, TONE_DOUBTFUL, "  two humps:");
        text_line(text, TONE_PLAIN, " the %s of %s was about %.0f ms in %u loads, and about %.0f ms in %u",
                  metric_formats[found->paint].label, found->variant->name, found->humps.low, found->humps.low_count,
                  found->humps.high, found->humps.high_count);
    }
    guint count = noise->odd_pairs->len;
    for (guint i = 0; i < MIN(count, ODD_PAIRS_SHOWN); i++) {
        const OddPair *pair = &g_array_index(noise->odd_pairs, OddPair, i);
        text_add(text, TONE_DOUBTFUL, "  outlier:");
        text_line(text, TONE_PLAIN, " the %s changed by %+.0f ms in pair %u, and usually by %+.0f ms",
                  metric_formats[pair->paint].label, text_round(pair->delta_ms, 0), pair->round,
                  text_round(pair->usual_ms, 0));
    }
    if (count > ODD_PAIRS_SHOWN)
        text_line(text, TONE_PLAIN, "  and %u more, which --json lists", count - ODD_PAIRS_SHOWN);
    if (noise->without.verdict != candidate->comparison.verdict)
        text_line(text, TONE_PLAIN, "  outliers count; without them the verdict would be %s",
                  verdict_name(noise->without.verdict));
}

void evidence_to_text(Text *text, const Trial *trial, const Variant *candidate)
{
    g_autoptr(Noise) noise = noise_find(trial, candidate);
    show_doubt(text, trial, candidate);
    show_noise(text, candidate, noise);
}

void evidence_budgets_to_text(Text *text, const Trial *trial)
{
    g_autoptr(GArray) checks = budget_check(trial);
    if (checks->len)
        text_break(text);
    for (guint i = 0; i < checks->len; i++) {
        const BudgetCheck *check = &g_array_index(checks, BudgetCheck, i);
        const MetricFormat *format = &metric_formats[check->metric];
        text_add(text, TONE_STRONG, "Budget for the %s of %s: ", format->label, check->variant->name);
        if (isnan(check->value)) {
            text_line(text, TONE_BAD, "not measured");
            continue;
        }
        text_add(text, check->ok ? TONE_GOOD : TONE_BAD, "%s", check->ok ? "kept" : "broken");
        text_line(text, TONE_PLAIN, " (%.*f%s against %g%s; %u of %u loads were over)", format->decimals,
                  check->value / format->per_unit, format->unit, check->limit / format->per_unit, format->unit,
                  check->loads_over, check->variant->samples->len);
    }
}
