/* What a phase cost, from what meter.js noted and from Chrome's running totals. No I/O. */
#pragma once

#include "browser/workload/play.h"
#include "browser/workload/totals.h"

/* Leaves out what scrolling.h knows. */
PhaseReading reading_from(const json_t *noted, const Totals *before, const Totals *after);

/* Takes a PhaseReading. */
void reading_clear(void *reading);
