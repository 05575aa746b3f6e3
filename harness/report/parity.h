/* The parity of a replay's builds, beside their verdicts. */
#pragma once

#include "harness/replay/replay.h"
#include "harness/report/text.h"

/* Nothing unless `candidate` has one. */
void parity_beside_verdict(Text *text, const Replay *replay, const Variant *candidate);
