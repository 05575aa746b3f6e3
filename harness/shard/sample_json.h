/* A replay's sample, whole, to JSON and back. The caller owns each result. An error starts with the place of the fault,
 * as in archives/fields.h. */
#pragma once

#include "harness/pairing/sample.h"

json_t *sample_to_json(const Sample *sample);
Sample *sample_from_json(const json_t *json, GError **error);
