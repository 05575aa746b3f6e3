/* Which bytes of a page's scripts ran before its paint, and which of its styles it used, from one instrumented load.
 * The result is a new object, as docs/coverage.md describes coverage.json. Nothing here saves it. */
#pragma once

#include "browser/cut.h"
#include "harness/lab/catalog.h"
#include "harness/lab/target.h"
#include "harness/report/text.h"

#define COVERAGE_FILE "coverage.json"

enum { COVERAGE_TOP = 10 };

/* The target's dist is at index 0 of `stage`. */
json_t *coverage_run(const Target *target, Stage *stage, Cut cut, GError **error);

/* It borrows all that it points to. */
typedef struct {
    LoadOptions options; /* `load` gets these, with an instrument added */
    Load *(*load)(void *data, const LoadOptions *options, GError **error);
    char *(*redact)(void *data, const char *url); /* a new string for each URL that is given out; may be NULL */
    void *data;
    Catalog *catalog; /* one of no build will do */
    bool is_served;   /* by a real server, so files are matched to the build by their text, not by their URL */
    Cut cut;
} CoverageStudy;

json_t *coverage_study(const CoverageStudy *study, GError **error);

/* The totals and every lead, with at most `top` rows in a table, then the checks. */
void coverage_print(Text *text, const json_t *result, size_t top);

/* The totals and the coldest few, without the checks. */
void coverage_print_brief(Text *text, const json_t *result);
