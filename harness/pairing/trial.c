#include "harness/pairing/trial.h"

#include "harness/pairing/breakage.h"
#include "harness/pairing/budget.h"
#include "harness/pairing/comparison.h"
#include "harness/pairing/element.h"

#include <math.h>

static void free_void_load(void *data)
{
    g_free(((VoidLoad *)data)->reason);
    g_free(data);
}

Trial *trial_new(const Rule *rule)
{
    Trial *trial = g_new0(Trial, 1);
    trial->rule = *rule;
    trial->variants = g_ptr_array_new_with_free_func((GDestroyNotify)variant_free);
    trial->void_loads = g_ptr_array_new_with_free_func(free_void_load);
    trial->invalid_reasons = g_ptr_array_new_with_free_func(g_free);
    trial->warnings = g_ptr_array_new_with_free_func(g_free);
    trial->cores = g_get_num_processors();
    trial->disturbance.spare_cores = NAN;
    return trial;
}

void trial_free(Trial *trial)
{
    g_ptr_array_unref(trial->variants);
    g_ptr_array_unref(trial->void_loads);
    g_ptr_array_unref(trial->invalid_reasons);
    g_ptr_array_unref(trial->warnings);
    g_free(trial);
}

void trial_add_variant(Trial *trial, const char *name, const char *dist)
{
    g_ptr_array_add(trial->variants, variant_new(name, dist));
}

bool trial_is_valid(const Trial *trial)
{
    return trial->invalid_reasons->len == 0;
}

guint trial_rounds(const Trial *trial)
{
    return ((const Variant *)trial->variants->pdata[0])->samples->len;
}

void trial_warn(Trial *trial, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(trial->warnings, g_strdup_vprintf(format, values));
    va_end(values);
}

void trial_add_concern(Trial *trial, Variant *variant, ConcernKind kind, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    trial_warn(trial, "%s: %s", variant->name, text);
    Concern concern = {kind, trial->warnings->pdata[trial->warnings->len - 1]};
    g_array_append_val(variant->concerns, concern);
}

static void add_disturbance(Disturbance *total, const Variant *variant)
{
    for (guint i = 0; i < variant->samples->len; i++) {
        const Disturbance *one = &variant_sample(variant, i)->disturbance;
        total->timers += one->timers;
        total->late_timers += one->late_timers;
        total->worst_late_us = MAX(total->worst_late_us, one->worst_late_us);
        total->spare_cores = fmin(total->spare_cores, one->spare_cores);
    }
}

Comparison trial_compare(const Trial *trial, const Variant *candidate, const bool *left_out)
{
    Comparison comparison = comparison_by_times(trial, candidate, left_out);
    Verdict verdict = comparison.by_times;
    comparison.withheld = candidate->base_breakage
                              ? verdict != VERDICT_INCONCLUSIVE
                              : candidate->breakage && (verdict == VERDICT_FASTER || verdict == VERDICT_SAME);
    if (comparison.withheld || !trial_is_valid(trial))
        comparison.verdict = VERDICT_INCONCLUSIVE;
    return comparison;
}

static void warn_of_failure(Trial *trial, Variant *variant, const Variant *other)
{
    g_autofree char *failure = breakage_new_failure(other, variant);
    if (failure)
        trial_add_concern(trial, variant, CONCERN_FAILED_REQUEST,
                          "%s before the LCP, and not in %s, so the page may be broken", failure, other->name);
}

static void warn_of_element(Trial *trial, Variant *candidate, const Variant *base)
{
    guint pairs = 0;
    g_autofree char *line = element_change(base, candidate, &pairs);
    if (line && (candidate->comparison.by_times == VERDICT_FASTER || candidate->comparison.by_times == VERDICT_MIXED))
        trial_add_concern(trial, candidate, CONCERN_LCP_ELEMENT, "%s", line);
    else if (2 * pairs > base->samples->len)
        trial_warn(trial, "%s: %s", candidate->name, line);
}

bool trial_warn_of_errors(Trial *trial, Variant *candidate)
{
    const Variant *base = trial->variants->pdata[0];
    g_autoptr(GPtrArray) errors = variant_added_errors(base, candidate);
    if (errors->len)
        trial_add_concern(trial, candidate, CONCERN_PAGE_ERROR,
                          "%u page error%s that %s lacks, so the page may be broken: %s", errors->len,
                          errors->len == 1 ? "" : "s", base->name, (const char *)errors->pdata[0]);
    return errors->len > 0;
}

static void compare_with_base(Trial *trial, Variant *candidate)
{
    Variant *base = trial->variants->pdata[0];
    g_autofree char *ending = breakage_other_ending(base, candidate);
    if (!candidate->breakage)
        candidate->breakage = ending ? g_strdup(ending) : breakage_reason(base, candidate);
    candidate->base_breakage = base->breakage ? g_strdup(base->breakage) : breakage_reason(candidate, base);
    candidate->comparison = trial_compare(trial, candidate, NULL);
    guint needed = trial_is_noisy(trial, candidate) ? verdict_pairs_needed(&candidate->comparison.evidence) : 0;
    candidate->comparison.more_pairs = needed ? needed - candidate->comparison.pairs : 0;
    if (candidate->comparison.withheld)
        trial_add_concern(trial, candidate, CONCERN_WITHHELD,
                          "inconclusive whatever its times, as another page seems to have been measured: %s",
                          candidate->base_breakage ? candidate->base_breakage : candidate->breakage);
    warn_of_failure(trial, candidate, base);
    warn_of_failure(trial, base, candidate);
    if (ending)
        trial_add_concern(trial, candidate, CONCERN_FINAL_URL, "%s, so two different pages were compared", ending);
    trial_warn_of_errors(trial, candidate);
    warn_of_element(trial, candidate, base);
}

static void warn_of_loads(Trial *trial, Variant *variant)
{
    if (variant->last_paint_ignored)
        trial_add_concern(trial, variant, CONCERN_IGNORED_PAINT,
                          "the largest paint is in --ignore-lcp, and Chrome times nothing smaller after it, so the "
                          "LCP may be too early; make the ignored element smaller than the content");
    if (variant->has_service_worker)
        trial_warn(trial, "%s: the page has a service worker; every load bypassed it, so its cache plays no part here",
                   variant->name);
}

void trial_conclude(Trial *trial)
{
    for (guint i = 0; i < trial->variants->len; i++) {
        Variant *variant = trial->variants->pdata[i];
        variant_summarise(variant);
        if (i > 0)
            compare_with_base(trial, variant);
        warn_of_loads(trial, variant);
    }
    budget_warn(trial);
    trial_sum_disturbances(trial);
}

void trial_sum_disturbances(Trial *trial)
{
    for (guint i = 0; i < trial->variants->len; i++)
        add_disturbance(&trial->disturbance, trial->variants->pdata[i]);
    if (trial->disturbed_loads && trial_is_valid(trial))
        trial_warn(trial, "--allow-busy kept %u disturbed load%s, so the times may be too long", trial->disturbed_loads,
                   trial->disturbed_loads == 1 ? "" : "s");
}

static bool has_regression(const Trial *trial, bool withheld)
{
    for (guint i = 1; trial_is_valid(trial) && i < trial->variants->len; i++) {
        const Comparison *comparison = &((const Variant *)trial->variants->pdata[i])->comparison;
        if (comparison->withheld == withheld &&
            (comparison->by_times == VERDICT_SLOWER || comparison->by_times == VERDICT_MIXED))
            return true;
    }
    return false;
}

bool trial_found_regression(const Trial *trial)
{
    return has_regression(trial, false);
}

bool trial_withheld_regression(const Trial *trial)
{
    return has_regression(trial, true);
}

bool trial_is_noisy(const Trial *trial, const Variant *candidate)
{
    return trial_is_valid(trial) && candidate->comparison.verdict == VERDICT_INCONCLUSIVE && !candidate->breakage &&
           !candidate->base_breakage;
}

bool trial_can_settle(const Trial *trial, const Variant *candidate)
{
    Evidence evidence = candidate->comparison.evidence;
    evidence.looks.repeated = false;
    guint needed = candidate->comparison.more_pairs ? verdict_pairs_needed(&evidence) : 0;
    /* A few pairs say too little of the noise to give up on. */
    return needed && (needed <= RULE_MAX_ROUNDS || trial_rounds(trial) < LOOKS_FIRST);
}

guint trial_rounds_advised(const Trial *trial)
{
    guint played = trial_rounds(trial), advised = 0;
    for (guint i = 1; i < trial->variants->len; i++) {
        const Variant *variant = trial->variants->pdata[i];
        if (trial_can_settle(trial, variant))
            advised = MAX(advised, rule_rounds_for(played + variant->comparison.more_pairs));
    }
    return advised;
}
