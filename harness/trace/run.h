/* One load of a build, with the workload played up to the end of a stretch, and that stretch traced. */
#pragma once

#include "harness/replay/stage.h"
#include "harness/trace/spool.h"
#include "harness/trace/stretch.h"

/* It owns all that it points to. */
typedef struct {
    Spool *spool;
    json_t *activities;
    double total_us;    /* of all activities */
    GPtrArray *scripts; /* from embed_list_scripts */
    Load *load;
    ServerLog *log;
    double scrolled_px, height_px; /* over the stretch, and at its end */
    double spare_cores;            /* as in Load */
} TracedRun;

void traced_run_free(TracedRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TracedRun, traced_run_free)

/* With no `scrubber` it is a warm-up, and nothing is traced. A load that is not valid is tried again. A workload that
 * was rejected is an error, which names the build as `name`. */
TracedRun *traced_run(Stage *stage, guint dist, const char *name, Stretch stretch, const Scrubber *scrubber,
                      uint64_t seed, GError **error);
