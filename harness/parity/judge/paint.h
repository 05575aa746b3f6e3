/* Whether the LCP still times the same thing: not another element, the same one much smaller, or a placeholder. An
 * element is known by its text or its place, never by its selector, and one of about the same size is as good. */
#pragma once

#include "harness/parity/judge/findings.h"
#include "harness/parity/judge/page.h"

/* Of `task` it reads the timed loads. Call it last: those are signed only if nothing else differs, since a later check
 * may be without them. */
void paint_judge(Findings *findings, const Renders *originals, const Renders *currents, const PageTask *task);
