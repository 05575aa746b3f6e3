/* What all the shards of one piece of work have in common, as a flat JSON object, which the caller owns. */
#pragma once

#include "harness/shard/shard.h"

json_t *plan_to_json(const Shard *shard);

/* Gives `shard`, which has its sketch and provenance, a sweep with no samples. `dists` (char *) are the builds'
 * folders. An error starts with the place of the fault. */
bool plan_read(const json_t *json, const GPtrArray *dists, Shard *shard, GError **error);

/* The first thing in which the two differ, with both values; NULL if there is none. The caller frees it. */
char *plan_difference(const Shard *one, const Shard *other);
