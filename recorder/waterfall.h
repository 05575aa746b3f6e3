/* A load as an archive keeps it. Field and replay loads both pass through here, so their rows mean the same. */
#pragma once

#include "archives/archive.h"
#include "browser/load.h"

/* The waterfall and critical path of `load`, with URLs scrubbed. The gate is the first fetch or XHR whose URL contains
 * archive->gate or, without that, the last one that ended before the LCP. Server times are left NAN. The
 * run has one request for each of the load's, in the same order. */
Run *waterfall_from_load(const Archive *archive, const Load *load);

/* The median of each row over `runs` (Run *); NAN for a row that fewer than half of them have. */
void waterfall_medians(const GPtrArray *runs, double medians_ms[ROW_COUNT]);
