/* What the pairs show of one figure, for which less is better. */
#pragma once

#include "harness/stats/looks.h"
#include "harness/stats/paired.h"

typedef enum { VERDICT_INCONCLUSIVE, VERDICT_SAME, VERDICT_FASTER, VERDICT_SLOWER, VERDICT_MIXED } Verdict;

typedef struct {
    Paired paired;
    double threshold_ms; /* the least change that counts */
} FigureChange;

typedef struct {
    Verdict verdict;       /* never mixed */
    Difference difference; /* with the 95% interval */
    double threshold_ms;
    bool is_surely_worse; /* by the strict test */
} Effect;

/* `figures` is how many decide the comparison: they share the risk of a false change. */
Effect effect_judge(FigureChange change, Looks looks, guint figures);

/* Whether it has that verdict, with its whole interval beyond the threshold. */
bool effect_is_clearly(Effect effect, Verdict verdict);
