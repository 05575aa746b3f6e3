/* From the differences in FCP and LCP to one word. Noise alone gives `same` or `inconclusive`. */
#pragma once

#include "harness/stats/effect.h"

/* Paints land on frames, so their times come in steps of up to this. */
enum { VERDICT_PAINT_STEP_MS = 16, VERDICT_MOST_PAIRS = 1000 };

typedef struct {
    FigureChange fcp, lcp;
    Looks looks;
} Evidence;

Verdict verdict_reach(const Evidence *evidence);

/* Whether more pairs are not worth taking: there is a verdict, and no interval that it rests on straddles a
 * threshold. */
bool verdict_is_known(const Evidence *evidence);

/* How many pairs in all would give a verdict, if the deviations stayed as they are, and the means stayed too or moved a
 * standard error either way; 0 if that is over VERDICT_MOST_PAIRS. */
guint verdict_pairs_needed(const Evidence *evidence);

const char *verdict_name(Verdict verdict);
