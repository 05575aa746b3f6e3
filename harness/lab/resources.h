/* Every request of one load, with what asked for it and how Chrome ranked it. */
#pragma once

#include "base/json.h"
#include "harness/pairing/sample.h"

/* `resources`, as docs/lab.md describes it. The caller owns it. */
json_t *resources_to_json(const Sample *sample);
