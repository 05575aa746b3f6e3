/* V8's sampling profiler on the page's main thread, from before the navigation until the load has settled. Chrome
 * starts it anew for each document, in whichever process that gets, so the profile is of the last one. Its clock is
 * that of Load.origin_us. */
#pragma once

#include "browser/cut.h"
#include "browser/instrument.h"

enum { PROFILER_INTERVAL_US = 500 };

/* It starts as zeros, and may serve one load after another. */
typedef struct {
    json_t *profile; /* as in a .cpuprofile; owned */
    guint documents; /* that the main frame has had */
    double fcp_lag_ms, lcp_lag_ms;
} Profiler;

/* It borrows `profiler`. */
Instrument profiler_instrument(Profiler *profiler);

void profiler_clear(Profiler *profiler);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Profiler, profiler_clear)

/* cut_time_ms, but for a paint it is when the main thread handed the frame over. The paint's own time is when it was
 * shown, and what ran in between did not hold it up. */
double profiler_cut_ms(const Profiler *profiler, Cut cut, const Load *load, const char *gate);
