#include "harness/lab/original.h"

#include "harness/parity/lcp.h"

bool original_relate(Measurement *measurement, ParityStanding *standing, Inspection inspection, bool compares,
                     GError **error)
{
    const Target *target = measurement->target;
    const GPtrArray *variants = measurement->replay->trial->variants;
    const Variant *base = variants->pdata[0], *own = variants->pdata[variants->len - 1];
    Anchor *anchor = &standing->anchor;
    inspection.is_first = !anchor->json && !inspection.against;
    if ((inspection.is_first && !anchor_freeze(target, anchor, error)) ||
        !lcp_note(target, anchor, own, target->digest, error) ||
        (base != own && !lcp_note(target, anchor, base, measurement->base_digest, error)))
        return false;
    json_t *result = measurement->result, *report = NULL;
    json_object_set_new(result, "originalLcp", lcp_compare(target, anchor, own));
    if (json_is_false(json_object_get(json_object_get(result, "originalLcp"), "same")))
        standing_doubt_untimed(standing);
    g_autoptr(json_t) before = parity_timed(base), now = parity_timed(own);
    inspection.timed[0] = inspection.against ? before : lcp_of_original(target, anchor);
    inspection.timed[1] = now;
    if (compares ? !(report = inspection_run(standing, &inspection, error))
                 : anchor->json && !inspection_pin(standing, &inspection, error))
        return false;
    json_object_set_new(result, "parity", report ? report : json_null());
    if (!standing_save(standing, error))
        return false;
    g_autoptr(json_t) original = standing_to_json(standing);
    json_object_set_new(original, "frozen", json_boolean(inspection.is_first));
    keep_review(result, original);
    return true;
}

void original_print(Text *text, const json_t *result)
{
    const json_t *lcp = json_object_get(result, "originalLcp"), *report = json_object_get(result, "parity");
    if (json_is_true(json_object_get(json_object_get(result, "original"), "frozen")))
        text_line(text, TONE_PLAIN, "This build is frozen as the original, which later ones must render like.");
    text_line(text, json_is_false(json_object_get(lcp, "same")) ? TONE_DOUBTFUL : TONE_PLAIN, "%s.",
              json_text_at(lcp, "summary"));
    if (json_is_object(report)) {
        text_break(text);
        parity_print(text, report);
    }
}
