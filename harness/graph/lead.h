/* A target's graph, for the rest of the lab. No browser is started. */
#pragma once

#include "harness/graph/survey.h"
#include "harness/lab/target.h"

/* They borrow from `target`. */
SurveyOptions graph_options(const Target *target);

/* A new object with `checks`. It never fails: without a graph of this build, the check is UNKNOWN. */
json_t *graph_lead(const Target *target);

/* Whether a row of `candidates` is worth a look: it brings script, and is neither the framework nor, by its name, the
 * whole app. */
bool graph_is_lead(const json_t *candidate);

/* Copies the target's graph into `folder`, where it is found for a copy of the dist in a folder of that one. Having no
 * graph of this build is no failure. */
bool graph_copy(const Target *target, const char *folder, GError **error);
