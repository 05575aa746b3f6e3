/* The questions that can be asked of a startup. Each answer is a new object, as docs/graph.md describes it. `modules`
 * (guint) are those that graph_find gave, and `top` is the most rows of a list. */
#pragma once

#include "base/json.h"
#include "modules/graph/startup.h"

/* `initialBytes`, `files` and the rest of what is said of the load as a whole. */
json_t *answer_load(const Startup *startup);

/* `candidates`: the modules that the app's own code imports, by what leaves the load with each. */
json_t *answer_ranking(const Startup *startup, guint top);

/* What leaves the load once every import of `modules` is dynamic. */
json_t *answer_what_if(const Startup *startup, const GArray *modules, guint top);

/* The fewest imports to make dynamic for `modules` to leave, and what leaves then. */
json_t *answer_cut(const Startup *startup, const GArray *modules, guint top);

json_t *answer_why(const Startup *startup, const GArray *modules, guint top);

json_t *answer_diff(const Startup *before, const Startup *after, guint top);
