/* Where the file of a trace goes. */
#pragma once

#include "base/draft.h"

/* `out` is the value of --out: a file, a folder, or NULL for the state folder. The two builds of a pair share it:
 * "a.json" gives "a.BUILD.json", and anything else is a folder. `phase` is NULL for the load. The draft is for its
 * owner alone, and would replace nothing but a trace. */
Draft *place_trace(const char *out, const char *build, const char *phase, bool is_pair, GError **error);
