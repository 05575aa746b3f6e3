/* Which part of the work a shard does: some of a sweep's cells, or some of a plain replay's rounds. */
#pragma once

#include "harness/sweep/sweep.h"

enum { SHARE_MAX_COUNT = RULE_MAX_ROUNDS };

typedef struct {
    guint index; /* from 1 */
    guint count;
} Share;

/* How many rounds to share out if the user does not say. */
guint share_usual_rounds(Share share);

/* Leaves to the new `sweep` only that share. Rounds keep their numbers, and a round stays with its mirror unless a
 * shard would then have none. Fails if there is too little work for so many shards. */
bool share_narrow(Share share, Sweep *sweep, GError **error);
