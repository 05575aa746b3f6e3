/* From the differences in FCP and LCP to one word. Noise alone gives `same` or `inconclusive`. */
#pragma once

#include "harness/stats/paired.h"

/* Paints land on frames, so their times come in steps of up to this. */
enum { VERDICT_PAINT_STEP_MS = 16 };

typedef enum { VERDICT_INCONCLUSIVE, VERDICT_SAME, VERDICT_FASTER, VERDICT_SLOWER, VERDICT_MIXED } Verdict;

typedef struct {
    Difference difference;
    double base_ms;
} PaintChange;

/* The least change that counts. */
double verdict_threshold_ms(double base_ms);

Verdict verdict_reach(PaintChange fcp, PaintChange lcp);

const char *verdict_name(Verdict verdict);
