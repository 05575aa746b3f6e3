/* Which action a step of a workload file names, and what its writer meant if it names none or two. */
#pragma once

#include "base/json.h"
#include "browser/workload/workload.h"

/* An error is only the cause, with the shape that the step should have. It quotes no value. */
bool step_words_kind(json_t *step, StepKind *kind, GError **error);

/* Such as {"click": "#menu"}. */
const char *step_words_example(StepKind kind);
