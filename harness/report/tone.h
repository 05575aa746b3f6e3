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

/* The same by its name, which may be any text or NULL. */
static inline Tone verdict_name_tone(const char *name)
{
    for (Verdict verdict = VERDICT_INCONCLUSIVE; verdict <= VERDICT_MIXED; verdict++)
        if (g_strcmp0(name, verdict_name(verdict)) == 0)
            return verdict_tone(verdict);
    return g_strcmp0(name, "rejected") == 0 ? TONE_BAD : TONE_PLAIN;
}
