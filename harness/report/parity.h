/* The parity of a replay's builds, beside their verdicts. */
#pragma once

#include "harness/replay/replay.h"
#include "harness/report/text.h"

/* Nothing unless `candidate` has one. */
void parity_beside_verdict(Text *text, const Replay *replay, const Variant *candidate);

/* The concern that parity has raised about `candidate`, or NULL. It borrows from the variant. */
const Concern *parity_concern(const Variant *candidate);

/* The colour of the verdict on `candidate`: good news is none while parity has a concern. */
Tone parity_verdict_tone(const Variant *candidate);
