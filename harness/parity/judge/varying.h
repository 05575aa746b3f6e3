/* What shows a time or random content lies in the noise, though not all about it varies: a text keeps its style, and a
 * picture always shows something. */
#pragma once

#include "harness/parity/judge/findings.h"
#include "images/mask.h"

/* Takes each such element that the current build has restyled or emptied out of `noise`, and adds it to `changed`. */
void varying_judge(Findings *findings, const Renders *originals, const Renders *currents, Shot shot, Mask *noise,
                   Mask *changed);
