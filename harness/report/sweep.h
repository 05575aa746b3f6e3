/* A concluded sweep that has axes, as in report.h. `again` is its command line without the flags that say which cells
 * to measure and for how long: each cell's next steps measure that cell alone. The caller owns the JSON. */
#pragma once

#include "base/json.h"
#include "harness/report/text.h"
#include "harness/sweep/sweep.h"

json_t *report_sweep_json(const Sweep *sweep, const char *again);

/* `next` is that of the JSON. */
void report_sweep_text(Text *text, const Sweep *sweep, json_t *next);
