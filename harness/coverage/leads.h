/* What a load's rows suggest. Each call adds its members and its checks to `result`. `paint` names the moment of the
 * leads, as "the LCP" does. */
#pragma once

#include "harness/coverage/rows.h"

void leads_add_scripts(json_t *result, const Rows *rows, const char *paint);
void leads_add_styles(json_t *result, const Rows *rows, const char *paint);

/* Sorts an array of objects by a member, largest first. Equals keep their order. */
void leads_sort(json_t *array, const char *key);

static inline double in_kb(uint64_t bytes)
{
    return (double)bytes / 1000;
}
