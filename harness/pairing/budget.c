#include "harness/pairing/budget.h"

#include <math.h>

/* Why the loads of `variant` seem not to be of its page; NULL if they are. A lone build has no base to show which of
 * its errors are old. */
static const char *breakage_of(const Trial *trial, const Variant *variant)
{
    if (variant->breakage || trial->variants->len > 1)
        return variant->breakage;
    const Unrecorded *miss = unrecorded_worst(variant->unrecorded);
    if (miss && miss->before_lcp && variant->errors->len)
        return "an unrecorded request got a 404 before the LCP, and the page has an error";
    return NULL;
}

static BudgetCheck check_one(const Trial *trial, const Variant *variant, Metric metric)
{
    double limit = trial->rule.budgets[metric], value = breakage_of(trial, variant) ? NAN : variant->metrics[metric];
    BudgetCheck check = {variant, metric, limit, value, value <= limit, 0};
    for (guint i = 0; i < variant->samples->len; i++)
        check.loads_over += variant_sample(variant, i)->metrics[metric] > limit;
    return check;
}

GArray *budget_check(const Trial *trial)
{
    GArray *checks = g_array_new(FALSE, FALSE, sizeof(BudgetCheck));
    for (guint i = trial->variants->len > 1; i < trial->variants->len; i++)
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            if (!isnan(trial->rule.budgets[metric])) {
                BudgetCheck check = check_one(trial, trial->variants->pdata[i], metric);
                g_array_append_val(checks, check);
            }
    return checks;
}

void budget_warn(Trial *trial)
{
    g_autoptr(GArray) checks = budget_check(trial);
    for (guint i = trial->variants->len > 1; checks->len && i < trial->variants->len; i++) {
        const Variant *variant = trial->variants->pdata[i];
        const char *breakage = breakage_of(trial, variant);
        if (breakage)
            trial_warn(trial, "%s: it keeps no budget, as another page seems to have been measured: %s", variant->name,
                       breakage);
    }
}

bool budget_is_broken(const Trial *trial)
{
    g_autoptr(GArray) checks = budget_check(trial);
    for (guint i = 0; i < checks->len; i++)
        if (!g_array_index(checks, BudgetCheck, i).ok)
            return true;
    return false;
}
