/* One build in a replay: its loads, what they come to, and how it compares with the first build. */
#pragma once

#include "harness/replay/sample.h"
#include "harness/stats/verdict.h"

typedef struct {
    Verdict verdict;
    Difference metrics[METRIC_COUNT];
    Difference rows[ROW_COUNT];
} Comparison;

typedef struct {
    char *name;
    char *dist;
    GPtrArray *samples; /* Sample *, one for each round */

    /* From variant_summarise. What these point to belongs to the samples. */
    double metrics[METRIC_COUNT];
    double rows_ms[ROW_COUNT];
    GPtrArray *runs;         /* Run * */
    GPtrArray *unrecorded;   /* Unrecorded *, each once */
    GPtrArray *errors;       /* char *, each once */
    const char *lcp_element; /* the most frequent; NULL if unknown */

    Comparison comparison; /* of every variant but the first */
    char *breakage;        /* why its verdict was withdrawn; NULL if it was not */
} Variant;

Variant *variant_new(const char *name, const char *dist);
void variant_free(Variant *variant);

/* Call it once, when all samples are in. */
void variant_summarise(Variant *variant);

/* Both must be summarised, and have as many samples. */
Comparison variant_compare(const Variant *base, const Variant *candidate);

/* The errors (char *) of `candidate` that `base` lacks. The caller owns the array alone. */
GPtrArray *variant_added_errors(const Variant *base, const Variant *candidate);

/* The most frequent LCP element of `runs` (Run *), which own it; NULL if none is known. */
const char *runs_lcp_element(const GPtrArray *runs);
