/* From shards to the work that they shared. */
#pragma once

#include "harness/shard/shard.h"

/* `shards` (Shard *, at least one) were read. Refuses those that do not belong together, or that are not all of the
 * work. Else it sorts them, and moves what the others measured into the sweep of the first, which it returns: that is
 * then ready for sweep_conclude. */
Shard *merge_shards(GPtrArray *shards, GError **error);
