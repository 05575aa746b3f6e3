#include "harness/pairing/budget.h"

#include <math.h>

static BudgetCheck check_one(const Variant *variant, Metric metric, double limit)
{
    BudgetCheck check = {variant, metric, limit, variant->metrics[metric], variant->metrics[metric] <= limit, 0};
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
                BudgetCheck check = check_one(trial->variants->pdata[i], metric, trial->rule.budgets[metric]);
                g_array_append_val(checks, check);
            }
    return checks;
}

bool budget_is_broken(const Trial *trial)
{
    g_autoptr(GArray) checks = budget_check(trial);
    for (guint i = 0; i < checks->len; i++)
        if (!g_array_index(checks, BudgetCheck, i).ok)
            return true;
    return false;
}
