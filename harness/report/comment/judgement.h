/* What a trial's comment and a sweep's both say: verdicts, validity and budgets. */
#pragma once

#include "harness/report/comment/writer.h"

enum { COMMENT_VERDICTS = 9 };

typedef struct {
    const char *name, *shown, *before, *after;
    const char *parity; /* only for a build whose parity has this state; NULL for any */
} VerdictWords;

/* Worst first. */
extern const VerdictWords comment_verdicts[COMMENT_VERDICTS];

/* Its place among them. */
size_t comment_verdict_of(const json_t *comparison);

/* Adds the comparisons of `result` to `counts`, which has one for each verdict. */
void comment_count_verdicts(size_t *counts, const json_t *result);
void comment_tally(Comment *comment, const size_t *counts, size_t failed);

/* Those of `result` that are kept, or broken. `count` is how many have come before. */
size_t comment_budgets(Comment *comment, const json_t *result, const json_t *cell, bool kept, size_t count);

/* What must be read beside any verdict. */
void comment_standing(Comment *comment, const json_t *result);
