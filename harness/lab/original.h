/* What the target's original has to say of a measurement. */
#pragma once

#include "harness/lab/measurement.h"
#include "harness/parity/inspection.h"

/* Between measurement_take and measurement_keep. It freezes the original if there is none, pins the scope of
 * `inspection`, and with `compares` runs it. It adds `original`, `originalLcp` and `parity` to the result, and takes
 * back a `keep` that these speak against. */
bool original_relate(Measurement *measurement, ParityStanding *standing, Inspection inspection, bool compares,
                     GError **error);

/* Those three, for people. */
void original_print(Text *text, const json_t *result);
