#include "harness/report/parity.h"

#include "harness/parity/run.h"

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
