/* Which bytes of a page's scripts ran before its paint, and which of its styles it used, from one instrumented load.
 * The result is a new object, as docs/coverage.md describes coverage.json. Nothing here saves it. */
#pragma once

#include "harness/lab/study.h"
#include "harness/report/text.h"

#define COVERAGE_FILE "coverage.json"

enum { COVERAGE_TOP = 10 };

/* The target's dist is at index 0 of `stage`. */
json_t *coverage_run(const Target *target, Stage *stage, Cut cut, GError **error);

/* One load, with no second try. */
json_t *coverage_study(const Study *study, GError **error);

/* The totals and every lead, with at most `top` rows in a table, then the checks. */
void coverage_print(Text *text, const json_t *result, size_t top);

/* The totals and the coldest few, without the checks. */
void coverage_print_brief(Text *text, const json_t *result);
