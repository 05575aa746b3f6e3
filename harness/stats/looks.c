#include "harness/stats/looks.h"

static const double interval_risk = 0.05, change_risk = 0.004;

/* Early looks get the most, as they save the most time. The shares add up to more than 1, since looks at mostly the
 * same pairs mostly err together. The constant is the largest with which simulated intervals still hold. */
static double share(Looks looks, guint pairs)
{
    return looks.repeated ? 2.0 / MAX(pairs, 8) : 1;
}

bool looks_is_due(guint pairs)
{
    return pairs >= LOOKS_FIRST && pairs % 2 == 0;
}

double looks_interval_risk(Looks looks, guint pairs)
{
    return interval_risk * share(looks, pairs);
}

double looks_change_risk(Looks looks, guint pairs)
{
    return change_risk * share(looks, pairs) / looks.comparisons;
}
