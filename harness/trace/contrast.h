/* Where the traces of two builds differ by more than traces of one build do. */
#pragma once

#include "base/json.h"
#include "modules/trace/trace.h"

/* `base` and `other` are builds of a result: each has a `name`, its `activities`, and `runs`, the activities of every
 * trace that was taken of it. Returns, for the caller to own:
 *
 *   activities   for each, `other` less `base` in ms, cpuMs and events; `finding`, which is "more", "less" or
 *                "unclear"; the `clock` that this was judged by, "cpuMs" or "ms"; and the `noiseMs` on that clock
 *   liesIn       the activities with a finding, the largest first
 *   summary      the same as a sentence
 */
json_t *trace_contrast(const json_t *base, const json_t *other);

bool trace_both_record(const json_t *base, const json_t *other, Activity activity);
