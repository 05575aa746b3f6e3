/* The rows of one phase's table, read from a result's JSON, for both the text and the Markdown. */
#pragma once

#include "base/json.h"
#include "harness/report/parts.h"

enum { SHEET_MOST_MEASURES = 5 };

/* It borrows from the result. */
typedef struct {
    const char *id; /* its key in `meanings` */
    bool is_measure;
    MetricFormat format;
    double values[2];         /* the medians of the base and the candidate */
    double least, most;       /* of the base */
    const json_t *difference; /* or NULL */
} SheetRow;

/* That phase of a build, or with `comparisons` for `variants` of its comparison; NULL if there is none. */
const json_t *sheet_phase(const json_t *result, const char *group, const char *name, size_t phase);

/* A new array of SheetRow, without those that are 0 throughout. `candidate` is NULL for a build by itself. */
GArray *sheet_rows(const json_t *result, const char *base, const char *candidate, size_t phase);
