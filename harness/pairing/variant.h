/* One build in a trial: its loads, what they come to, and how it compares with the first build. */
#pragma once

#include "harness/pairing/sample.h"
#include "harness/stats/verdict.h"

typedef struct {
    Verdict verdict;
    Verdict by_times; /* what the times alone say */
    bool withheld;    /* as a page seems broken */
    guint pairs;
    guint more_pairs; /* about how many would settle what noise left inconclusive; else 0, also if too many */
    Evidence evidence;
    Difference metrics[METRIC_COUNT];
    Difference rows[ROW_COUNT];
} Comparison;

typedef enum {
    CONCERN_WITHHELD,
    CONCERN_UNRECORDED,
    CONCERN_STUB,
    CONCERN_PAGE_ERROR,
    CONCERN_FINAL_URL,
    CONCERN_IGNORED_PAINT,
    CONCERN_LOGIN_PAGE,
    CONCERN_SAME_FILES,
    CONCERN_FAILED_REQUEST,
    CONCERN_LCP_ELEMENT,
    CONCERN_PARITY,
    CONCERN_PARITY_UNKNOWN,
    CONCERN_OTHER_WORK,
    CONCERN_UNCHECKED,
} ConcernKind;

/* A reason to doubt that a variant's times are those of the page that was meant. */
typedef struct {
    ConcernKind kind;
    const char *line; /* one of the trial's warnings */
} Concern;

/* Such as "page-error". */
const char *concern_name(ConcernKind kind);

typedef struct {
    char *name;
    char *dist;         /* NULL if unknown */
    GPtrArray *samples; /* Sample *, one for each round */

    /* From variant_summarise. What these point to belongs to the samples. */
    double metrics[METRIC_COUNT];
    double rows_ms[ROW_COUNT];
    GPtrArray *runs;                               /* Run * */
    GPtrArray *unrecorded, *stubbed, *synthesised; /* Unrecorded *, each once */
    GPtrArray *errors;                             /* char *, each once */
    const char *lcp_element;                       /* the most frequent; NULL if unknown */
    bool last_paint_ignored, has_service_worker;   /* in any load */

    GArray *concerns;      /* Concern */
    Comparison comparison; /* of every variant but the first */
    char *breakage;        /* why it seems to show the wrong page; NULL if it does not */
    char *base_breakage;   /* the same of the base, as it looks beside this one */
} Variant;

Variant *variant_new(const char *name, const char *dist);
void variant_free(Variant *variant);

const Sample *variant_sample(const Variant *variant, guint round);

/* The sample with the median LCP; of two, the quicker. */
const Sample *variant_median_sample(const Variant *variant);

/* The first level at which all of its loads ended in one place; PLACE_PATH if there is none. */
PlaceLevel variant_steady_level(const Variant *variant);

/* Call it once, when all samples are in. */
void variant_summarise(Variant *variant);

/* The median of a metric, or the percentile that it names. `left_out` marks the rounds that do not count, or is NULL.
 */
double variant_summary(const Variant *variant, Metric metric, const bool *left_out);

/* The errors (char *) of `candidate` that `base` lacks. The caller owns the array alone. */
GPtrArray *variant_added_errors(const Variant *base, const Variant *candidate);

/* The most frequent LCP element of `runs` (Run *), which own it; NULL if none is known. */
const char *runs_lcp_element(const GPtrArray *runs);
