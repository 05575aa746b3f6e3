/* The two plays of a workload in a recording: after the body run for its responses, and once more for their times and
 * for what changes from play to play. */
#pragma once

#include "recorder/entries.h"
#include "recorder/workload/sequel.h"

/* Makes the body run with `bodies`, and the timed play with `timing`. Fills in `capture`, whose owner then owns the
 * loads. A rejection of the first play is an error; one of the second only a warning. */
bool plays_observe(const SequelSetup *setup, const LoadOptions *bodies, const LoadOptions *timing, Capture *capture,
                   GError **error);

/* Adds the workload's entries, as appended ones, to an archive that has the load's. What it lacks is a warning and no
 * gap, as the load does without it. Otherwise as entries_add. */
bool plays_add_entries(Archive *archive, const EntrySource *source, bool *redacted, GError **error);
