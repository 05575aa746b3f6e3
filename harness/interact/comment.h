/* The result of `interact` as the body of a pull-request comment. */
#pragma once

#include "harness/report/comment/writer.h"

void comment_interaction(Comment *comment, const json_t *result);
