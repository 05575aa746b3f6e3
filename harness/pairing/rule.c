#include "harness/pairing/rule.h"

#include <math.h>

Rule rule_default(void)
{
    Rule rule = {.threshold = {RULE_THRESHOLD_MS, RULE_THRESHOLD_PERCENT}, .time_s = RULE_TIME_S};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        rule.budgets[metric] = NAN;
    return rule;
}

double rule_threshold_ms(const Rule *rule, double base_ms)
{
    return fmax(rule->threshold.ms, rule->threshold.percent / 100 * base_ms);
}

Looks rule_looks(const Rule *rule, guint builds)
{
    return (Looks){.repeated = rule->rounds == 0, .comparisons = MAX(builds, 2) - 1};
}

guint rule_rounds_for(guint pairs)
{
    /* With just enough, a new trial would fall short half of the time. */
    guint enough = pairs * 3 / 2;
    return MIN(enough + enough % 2, RULE_MAX_ROUNDS);
}
