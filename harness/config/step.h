/* One step of a workload file. */
#pragma once

#include "base/json.h"
#include "browser/workload/workload.h"

/* Fills the zeroed `step`, defaults included; after a failure too, it owns what it points to. An error starts with
 * `place`, and never quotes a typed text. */
bool step_read(json_t *json, const char *place, Step *step, GError **error);

/* The least time that the step takes, as far as the file tells. */
double step_least_ms(const Step *step);
