/* The colour of a verdict, wherever it is shown. */
#pragma once

#include "harness/report/text.h"
#include "harness/stats/verdict.h"

static inline Tone verdict_tone(Verdict verdict)
{
    static const Tone tones[] = {[VERDICT_INCONCLUSIVE] = TONE_DOUBTFUL,
                                 [VERDICT_SAME] = TONE_STRONG,
                                 [VERDICT_FASTER] = TONE_GOOD,
                                 [VERDICT_SLOWER] = TONE_BAD,
                                 [VERDICT_MIXED] = TONE_BAD};
    return tones[verdict];
}
