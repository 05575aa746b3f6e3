/* Chrome's running totals of the main thread's time, and when to read them so that a phase has all of its own work. */
#pragma once

#include "browser/workload/probe.h"

typedef struct {
    double clock_ms, task_ms, script_ms, layout_ms, style_ms;
} Totals;

bool totals_read(Probe *probe, Totals *totals, GError **error);

/* The share of the time between the two that the main thread was at work. */
double totals_busy_share(const Totals *before, const Totals *after);

/* Reads them once the page has done the work that it put off after input that ended at `input_ms`, by devtools_now_ms:
 * with a short timer, or in slices. `resting_share` is how busy it was before. Endless work is given up on. */
bool totals_read_when_done(Probe *probe, double input_ms, double resting_share, Totals *totals, GError **error);
