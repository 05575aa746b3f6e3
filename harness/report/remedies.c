#include "harness/report/remedies.h"

#include "harness/report/next.h"

#include <string.h>

void remedies_add(json_t *next, const Replay *replay, const char *again)
{
    const Unrecorded *worst = NULL;
    const GPtrArray *variants = replay->trial->variants;
    for (guint i = variants->len; i-- > 0;) {
        const Unrecorded *request = unrecorded_worst(((const Variant *)variants->pdata[i])->unrecorded);
        if (!worst || (request && request->before_lcp && !worst->before_lcp))
            worst = request;
    }
    if (!worst)
        return;
    g_autofree char *append = next_append_command(replay->options.archive, worst->method, worst->url);
    /* A stub without a query answers every query, also one that changes on each load. */
    g_autofree char *endpoint = g_strndup(worst->url, strcspn(worst->url, "?"));
    g_autofree char *flag = next_stub_flag(worst->method, endpoint);
    g_autofree char *same = next_same_rounds(replay->trial, again);
    g_autofree char *stub = g_strjoin(" ", same, flag, NULL);
    json_object_set_new(next, "append", json_from_text(append));
    json_object_set_new(next, "stub", json_from_text(stub));
}
