/* An element that a clock or random content only pushes about lies in the noise, though it always looks the same. This
 * compares it where it stands in each render. */
#pragma once

#include "harness/parity/judge/findings.h"
#include "images/mask.h"

/* Takes each such element that the current build has lost or changed out of `noise`, and adds it to `changed`. */
void pushed_judge(Findings *findings, const Renders *originals, const Renders *currents, Shot shot, Mask *noise,
                  Mask *changed);
