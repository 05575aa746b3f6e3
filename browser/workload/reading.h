/* What a phase cost, from what meter.js noted and from Chrome's running totals. No I/O. */
#pragma once

#include "browser/workload/play.h"

/* `before` and `after` are results of Performance.getMetrics. Leaves `scrolled_px` 0. */
PhaseReading reading_from(const json_t *noted, const json_t *before, const json_t *after);

/* Takes a PhaseReading. */
void reading_clear(void *reading);
