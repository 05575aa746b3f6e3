#include "harness/report/parity.h"

#include "harness/parity/run.h"
#include "harness/report/tone.h"

void parity_beside_verdict(Text *text, const Replay *replay, const Variant *candidate)
{
    const json_t *parity = json_object_get(replay->parities, candidate->name);
    if (!parity)
        return;
    text_break(text);
    text_line(text, TONE_STRONG, "Pages of %s against %s", candidate->name,
              ((const Variant *)replay->trial->variants->pdata[0])->name);
    parity_print(text, parity);
}

const Concern *parity_concern(const Variant *candidate)
{
    for (guint i = 0; i < candidate->concerns->len; i++) {
        const Concern *concern = &g_array_index(candidate->concerns, Concern, i);
        if (concern->kind == CONCERN_PARITY || concern->kind == CONCERN_PARITY_UNKNOWN)
            return concern;
    }
    return NULL;
}

Tone parity_verdict_tone(const Variant *candidate)
{
    const Concern *concern = parity_concern(candidate);
    Tone tone = verdict_tone(candidate->comparison.verdict);
    if (!concern || tone == TONE_BAD)
        return tone;
    return concern->kind == CONCERN_PARITY ? TONE_BAD : TONE_DOUBTFUL;
}
