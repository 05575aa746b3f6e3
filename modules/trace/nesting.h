/* How the slices of one thread lie within each other. Each moment belongs to the slice that began last. */
#pragma once

#include "modules/trace/intake.h"
#include "modules/trace/strip.h"

/* Joins each B to its E, and puts every slice before those within it. The others need this done. A B with no E lasts
 * as long as its process is seen; one of raster, decode or GC, as long as its thread is. */
void nesting_order(const Intake *intake, Track *track);

/* Adds the track's time from `from_us` to `to_us` to `sums`. A task for a renderer that is not in `pids` is left out.
 */
void nesting_sum(const Intake *intake, const Track *track, GHashTable *pids, double from_us, double to_us,
                 ActivitySum sums[ACTIVITY_COUNT]);

/* Adds the slices as frames, and the gaps as "(idle)". Each new node takes one from `spare_nodes`; with none left, its
 * time stays with the frame around it. Returns when the last slice ends. */
double nesting_write(const Intake *intake, const Track *track, Strip *strip, guint *spare_nodes);
