/* The body of a comment, for each kind of result. */
#pragma once

#include "harness/report/comment/writer.h"

void comment_comparisons(Comment *comment, const json_t *result);
void comment_lone_build(Comment *comment, const json_t *result);
void comment_sweep(Comment *comment, const json_t *result, const json_t *sweep);

/* Nothing unless the comparison has a parity. */
void comment_parity(Comment *comment, const char *name, const json_t *comparison);
