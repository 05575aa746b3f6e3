/* Traces one build or two: an untraced warm-up of each, then traced runs in turn. Of each build, the run with the
 * middle sum goes to its file, with what it was taken on as `metadata.reprise`. */
#pragma once

#include "base/draft.h"
#include "harness/replay/stage.h"
#include "harness/trace/stretch.h"

enum { TAKE_MAX_BUILDS = 2, TAKE_PAIR_RUNS = 5, TAKE_MAX_RUNS = 15 };

typedef struct {
    const char *name, *dist;
    Draft *draft;
    json_t *runs; /* from trace_take: the activities of each run */
} TakenBuild;

/* It owns the drafts and the runs, and borrows the rest. */
typedef struct {
    const ReplayOptions *options;
    Stretch stretch;
    guint runs;
    guint count;
    TakenBuild builds[TAKE_MAX_BUILDS]; /* the stage's dists, in order */
} Take;

void take_clear(Take *take);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Take, take_clear)

/* Commits the drafts once all runs are good. */
bool trace_take(Take *take, Stage *stage, GError **error);
