/* Every check of one page, over renders that have been taken. It needs no browser. */
#pragma once

#include "harness/parity/judge/page.h"
#include "harness/parity/judge/pictures.h"

/* There are at least two `originals`, and no more `currents` than those. What only some of `currents` show is left out.
 * It replaces `pictures`. The caller owns the result. */
Findings *judgement_make(const Renders *originals, const Renders *currents, const PageTask *task, Pictures *pictures);
