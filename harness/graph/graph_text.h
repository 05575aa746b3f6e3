/* The graph's answers for people. Each `result` has survey_describe and one answer. `top` is the most rows of a list.
 */
#pragma once

#include "base/json.h"
#include "harness/report/text.h"

void graph_print_ranking(Text *text, const json_t *result, size_t top);
void graph_print_what_if(Text *text, const json_t *result, size_t top);
void graph_print_cut(Text *text, const json_t *result, size_t top);
void graph_print_why(Text *text, const json_t *result, size_t top);

/* It has survey_describe of the other build as `against`. */
void graph_print_diff(Text *text, const json_t *result, size_t top);
