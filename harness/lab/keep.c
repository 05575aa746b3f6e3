#include "harness/lab/keep.h"

#include "harness/lab/guard.h"
#include "harness/parity/run.h"
#include "harness/parity/standing.h"
#include "harness/report/trial.h"

#include <math.h>

static json_t *change_to_json(double before, double after, double delta)
{
    return json_pack("{so so so so}", "prev", json_from_number(before), "curr", json_from_number(after), "delta",
                     json_from_number(delta), "pct", json_from_number(delta == 0 ? 0 : 100 * delta / before));
}

json_t *keep_delta(const json_t *previous_metrics, const json_t *metrics)
{
    json_t *json = json_object();
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        double before = json_number_at(previous_metrics, metric_id(metric), NAN);
        double after = json_number_at(metrics, metric_id(metric), NAN);
        json_object_set_new(json, metric_id(metric), change_to_json(before, after, after - before));
    }
    return json;
}

/* Identical files differ in nothing, and that takes no interval. */
static Comparison compare_identical(const Trial *trial, const Variant *variant)
{
    Comparison comparison = {.verdict = VERDICT_SAME};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        comparison.metrics[metric] = (Difference){0, NAN, NAN};
    comparison.evidence.fcp.threshold_ms = rule_threshold_ms(&trial->rule, variant->metrics[METRIC_FCP]);
    comparison.evidence.lcp.threshold_ms = rule_threshold_ms(&trial->rule, variant->metrics[METRIC_LCP]);
    return comparison;
}

static json_t *paint_to_json(Difference difference, FigureChange change)
{
    json_t *json = difference_to_json(difference);
    json_object_set_new(json, "threshold", json_from_number(change.threshold_ms));
    return json;
}

static void add_comparison(json_t *result, const Variant *base, const Variant *variant, const Comparison *comparison)
{
    json_t *delta = json_object();
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        Difference difference = comparison->metrics[metric];
        json_t *change = change_to_json(base->metrics[metric], variant->metrics[metric], difference.delta);
        json_object_update_new(change, difference_to_json(difference));
        json_object_set_new(delta, metric_id(metric), change);
    }
    json_object_set_new(result, "baselineDelta", delta);
    json_object_set_new(result, "paintComparison",
                        json_pack("{ss si so so}", "verdict", verdict_name(comparison->verdict), "pairs",
                                  (int)comparison->pairs, "fcp",
                                  paint_to_json(comparison->metrics[METRIC_FCP], comparison->evidence.fcp), "lcp",
                                  paint_to_json(comparison->metrics[METRIC_LCP], comparison->evidence.lcp)));
}

static char *fault_of(const char *invalid, const char *failure)
{
    if (failure)
        return g_strconcat("the guard failed: ", failure, NULL);
    return invalid ? g_strconcat("the measurement is not valid: ", invalid, NULL) : NULL;
}

char *keep_fault(const json_t *result)
{
    return fault_of(json_string_value(json_array_get(json_object_get(result, "invalidReasons"), 0)),
                    guard_failure(json_object_get(result, "guard")));
}

static const char *reason_of(const Variant *variant, Beside beside, bool is_probe)
{
    static const char *const by_verdict[] = {
        [VERDICT_INCONCLUSIVE] = "the pairs do not tell a change from noise",
        [VERDICT_SAME] = "neither paint moved by more than the threshold",
        [VERDICT_FASTER] = "a paint is sooner beyond noise, neither is later, and the guard passed",
        [VERDICT_SLOWER] = "a paint is later beyond noise",
        [VERDICT_MIXED] = "one paint is sooner, but the other is later",
    };
    if (beside != BESIDE_PAIRED)
        return beside == BESIDE_IDENTICAL ? "the build has the same files as the baseline"
               : beside == BESIDE_NOTHING ? "there was no baseline to compare with"
                                          : "the baseline was pinned in other conditions";
    if (variant->base_breakage)
        return "the baseline's own page seems broken";
    return is_probe ? "one pair decides nothing" : by_verdict[variant->comparison.verdict];
}

void keep_add(json_t *result, const Trial *trial, Beside beside)
{
    const Variant *base = trial->variants->pdata[0], *variant = trial->variants->pdata[trial->variants->len - 1];
    bool is_probe = trial_rounds(trial) < 2, is_compared = beside == BESIDE_PAIRED || beside == BESIDE_IDENTICAL;
    Comparison comparison = beside == BESIDE_PAIRED ? variant->comparison : compare_identical(trial, variant);
    json_object_set_new(result, "baselineDelta", json_null());
    json_object_set_new(result, "paintComparison", json_null());
    if (is_compared)
        add_comparison(result, base, variant, &comparison);
    g_autofree char *fault = fault_of(trial_is_valid(trial) ? NULL : trial->invalid_reasons->pdata[0],
                                      guard_failure(json_object_get(result, "guard")));
    bool is_keeper = comparison.verdict == VERDICT_FASTER && !fault && !is_probe;
    json_object_set_new(result, "probe", json_boolean(is_probe));
    json_object_set_new(result, "keep", is_compared ? json_boolean(is_keeper) : json_null());
    json_object_set_new(result, "keepReason", json_from_text(fault ? fault : reason_of(variant, beside, is_probe)));
}

bool keep_differs(const json_t *result)
{
    const json_t *report = json_object_get(result, "parity");
    return parity_state(json_object_get(result, "original")) == PARITY_DIFFERS ||
           (json_text_at(report, "against") && parity_state(report) == PARITY_DIFFERS);
}

void keep_review(json_t *result, json_t *original)
{
    if (!result)
        return;
    g_autoptr(json_t) by_times = json_incref(json_object_get(result, "overruled"));
    json_object_update(result, by_times);
    json_object_set_new(result, "overruled", json_null());
    json_object_set(result, "original", original);
    g_autofree char *objection = standing_objection(original);
    if (objection || keep_differs(result))
        json_object_update_new(
            result, json_pack("{s{sO? sO?} sb ss}", "overruled", "keep", json_object_get(result, "keep"), "keepReason",
                              json_object_get(result, "keepReason"), "keep", false, "keepReason",
                              objection ? objection : "it renders differently from the build of --against"));
}

bool keep_regressed(const json_t *result)
{
    const char *verdict = json_text_at(json_object_get(result, "paintComparison"), "verdict");
    return g_strcmp0(verdict, verdict_name(VERDICT_SLOWER)) == 0 ||
           g_strcmp0(verdict, verdict_name(VERDICT_MIXED)) == 0;
}
