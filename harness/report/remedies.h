/* The next steps for a replay in which a request got a 404. */
#pragma once

#include "base/json.h"
#include "harness/replay/replay.h"

/* Adds "append" and "stub" to `next`, for the request that matters most. `again` is as for next_for_replay. */
void remedies_add(json_t *next, const Replay *replay, const char *again);
