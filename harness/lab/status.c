#include "harness/lab/status.h"

#include "harness/lab/measurement.h"
#include "harness/parity/standing.h"

json_t *status_of_target(const Target *target)
{
    json_t *features = json_array();
    for (char **name = target->features; *name; name++)
        json_array_append_new(features, json_from_text(*name));
    return json_pack("{so so so so so so so so}", "dist", json_from_text(target->dist), "app",
                     json_from_text(target->app), "archive",
                     json_from_text(target->is_recorded ? archive_location(target->archive) : NULL), "page",
                     json_from_text(target->archive->url), "entry", json_from_text(target->entry), "features", features,
                     "conditions", target_conditions(target), "stateFolder", json_from_text(target->folder));
}

/* Takes `own`, the members to add. */
static json_t *summarise(const json_t *saved, json_t *own)
{
    json_t *json = json_null();
    if (saved)
        json = json_pack("{sO? sO? sO? sO? sO?}", "at", json_object_get(saved, "at"), "label",
                         json_object_get(saved, "label"), "runs", json_object_get(saved, "runs"), "metrics",
                         json_object_get(saved, "metrics"), "chromeVersion",
                         json_object_get(json_object_get(saved, "machine"), "chromeVersion"));
    json_object_update_new(json, own);
    return json;
}

static const char *next_step(const Target *target, const Saved *last, const Baseline *baseline)
{
    bool is_fresh = last->json && !last->stale && !json_is_true(json_object_get(last->json, "probe"));
    if (baseline->incomparable)
        return "reprise scan --pin";
    if (!is_fresh)
        return "reprise scan";
    g_autofree char *fault = keep_fault(last->json);
    bool is_wanted = !baseline->json || json_is_true(json_object_get(last->json, "keep"));
    return is_wanted && !fault && g_strcmp0(baseline->digest, target->digest) != 0 ? "reprise baseline"
                                                                                   : "reprise verdict";
}

json_t *status_gather(const Target *target, GError **error)
{
    g_auto(Saved) last = {0};
    g_auto(Baseline) baseline = {0};
    if (!target_read(target, MEASUREMENT_FILE, &last, error) || !baseline_read(target, &baseline, error))
        return NULL;
    g_autoptr(ParityStanding) standing = standing_read(target, error);
    if (!standing)
        return NULL;
    json_t *json = status_of_target(target), *original = standing_to_json(standing);
    json_object_set_new(json, "original", original);
    keep_review(last.stale ? NULL : last.json, original);
    json_object_set_new(json, "last",
                        summarise(last.json, json_pack("{so sO? sO?}", "stale", json_from_text(last.stale), "keep",
                                                       json_object_get(last.json, "keep"), "keepReason",
                                                       json_object_get(last.json, "keepReason"))));
    json_object_set_new(
        json, "baseline",
        summarise(baseline.json, json_pack("{so so sb}", "build", json_from_text(baseline.build), "incomparable",
                                           json_from_text(baseline.incomparable), "identical",
                                           g_strcmp0(baseline.digest, target->digest) == 0)));
    json_object_set_new(
        json, "next",
        json_pack("{ss}", "step",
                  standing->is_recovering ? standing_next(standing) : next_step(target, &last, &baseline)));
    return json;
}
