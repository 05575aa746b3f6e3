/* One replay for each network and CPU speed, each with its own stopping. A plain replay is a sweep of one cell.
 *
 *   sweep_new -> sweep_add_variant... -> sweep_measure -> sweep_conclude
 *
 * A Sweep owns all that it points to, but for what its options borrow.
 */
#pragma once

#include "harness/replay/replay.h"
#include "harness/sweep/axes.h"

typedef struct {
    const char *network; /* NULL in a plain replay */
    double cpu;
    char *name; /* such as "slow at 4x"; NULL in a plain replay */
    Replay *replay;
    char *failure;     /* why it could not be measured; `replay` is then never concluded */
    bool is_elsewhere; /* another shard measures it */
} Cell;

typedef struct {
    ReplayOptions options; /* what the cells have in common */
    Axes *axes;            /* NULL for a plain replay */
    Cell *cells;           /* network by network */
    guint cell_count;
} Sweep;

/* Takes `axes`, which is NULL or has at least one of each. Only the recorded network at 1x is calibrated. */
Sweep *sweep_new(const ReplayOptions *options, Axes *axes);
void sweep_free(Sweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sweep, sweep_free)

void sweep_add_variant(Sweep *sweep, const char *name, const char *dist);

/* Those of the first cell (Variant *); every cell has the same names and dists. */
const GPtrArray *sweep_variants(const Sweep *sweep);

typedef bool Measurer(Replay *replay, GError **error);

/* A cell that fails does not stop the others. It is an error if all do, if the first fails before any load is
 * measured or void, or on Ctrl-C. */
bool sweep_measure(Sweep *sweep, Measurer *measure, GError **error);

void sweep_conclude(Sweep *sweep);

/* That of the variant with this index, from 1; inconclusive in a cell that failed. */
Verdict cell_verdict(const Cell *cell, guint variant);

/* Whether that is `faster` or `slower` although the LCP's delta is within its threshold. */
bool cell_is_fcp_only(const Cell *cell, guint variant);

typedef struct {
    guint variant;
    const Cell *from, *to;
} Change;

/* Where a verdict changes (Change), or whether the LCP has a part in it, from one network or CPU speed to the next
 * that has a verdict: an inconclusive cell is passed over. The caller owns the array. */
GArray *sweep_changes(const Sweep *sweep);

/* Lines (char *), which the caller owns. One that holds for only some cells starts with their names. */
GPtrArray *sweep_invalid_reasons(const Sweep *sweep);
GPtrArray *sweep_warnings(const Sweep *sweep);
