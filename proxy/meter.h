/* How many bytes came down the link in each millisecond, on the link's own clock, which is CLOCK_MONOTONIC. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* What comes later than this after the start is not counted. */
enum { METER_MOST_MS = 10 * 60 * 1000 };

typedef struct Meter Meter;

Meter *meter_new(int64_t start_ns);
void meter_free(Meter *meter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Meter, meter_free)

void meter_add(Meter *meter, int64_t at_ns, uint64_t bytes);

/* Fills the empty, zero-padding `steps` (double) with the bytes of each `step_ms` from `origin_us` on. */
void meter_read(const Meter *meter, double origin_us, guint step_ms, GArray *steps);
