/* What holds up the paints, as far as timed loads show it. Each is a lead, not a predicted gain. */
#pragma once

#include "base/json.h"
#include "harness/pairing/variant.h"

/* Adds `renderBlockingCss`, `renderGap` and `prePaintCpu` to `result`, and a check for each. A flag is raised if it is
 * in at least half of the loads of `variant`; its figures are those of the middle one of these by LCP. */
void holdups_add(json_t *result, const Variant *variant);
