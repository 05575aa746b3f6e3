#include "harness/lab/checklist.h"

#include "harness/graph/lead.h"
#include "harness/lab/check.h"
#include "harness/lab/measurement.h"
#include "harness/parity/standing.h"

static const char instruction[] =
    "Copy this checklist into your summary. If you stop here, say for each OPEN lead what you tried, or why it must "
    "stay. To pin a baseline records a gain; it closes no lead.";

static const char *const blind_spots[] = {
    "one cold load of one page, at one viewport, with no interaction",
    "code that runs before the paint counts as needed, though the first screen may not need it",
    "the size and format of images and fonts, the server's time, and caching are not judged",
    "parity sees its pages only as they load: no feature is tried",
};

static void add_unknown(json_t *list, const char *signal, const char *cure, const char *what, const char *why)
{
    check_add(list, signal, CHECK_UNKNOWN, cure, "%s%s", what, why);
    const json_t *checks = json_object_get(list, "checks");
    json_object_set_new(json_array_get(checks, json_array_size(checks) - 1), "signal", json_string(signal));
}

void checklist_add(json_t *list, const char *signal, const json_t *result, const char *stale, const char *cure)
{
    const json_t *checks = json_object_get(result, "checks");
    if (stale || json_array_size(checks) == 0) {
        add_unknown(list, signal, cure, stale ? "stale, as " : "not measured yet", stale ? stale : "");
        return;
    }
    if (!json_object_get(list, "checks"))
        json_object_set_new(list, "checks", json_array());
    for (size_t i = 0; i < json_array_size(checks); i++) {
        json_t *check = json_pack("{ss}", "signal", signal);
        json_object_update_missing(check, json_array_get(checks, i));
        json_array_append_new(json_object_get(list, "checks"), check);
    }
}

/* No lead is worth following until the timing is sound, and of the real page. The timing's own leads only point to the
 * other signals, so they come after those. Parity is for the end, unless it has found a difference. */
static int urgency(const json_t *check)
{
    static const char *const grounds[] = {"timing", "guard", "regression", "answers", NULL};
    const char *id = json_text_at(check, "id");
    if (check_state(check) == CHECK_CLEAR || !json_text_at(check, "next"))
        return 0;
    if (json_is_true(json_object_get(check, "recovering")))
        return 6;
    if (id && g_strv_contains(grounds, id))
        return 5;
    if (check_state(check) != CHECK_OPEN)
        return check_state(check) == CHECK_PENDING ? 1 : 2;
    return g_strcmp0(json_text_at(check, "signal"), "timing") == 0 ? 3 : 4;
}

static const char *next_step(const json_t *checks)
{
    const json_t *first = NULL;
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (urgency(json_array_get(checks, i)) > urgency(first))
            first = json_array_get(checks, i);
    return json_text_at(first, "next");
}

void checklist_conclude(json_t *list)
{
    const json_t *checks = json_object_get(list, "checks");
    int counts[CHECK_STATE_COUNT] = {0};
    for (size_t i = 0; i < json_array_size(checks); i++)
        counts[check_state(json_array_get(checks, i))]++;
    bool is_done = counts[CHECK_CLEAR] > 0 && (size_t)counts[CHECK_CLEAR] == json_array_size(checks);
    const char *state = is_done                                           ? "done"
                        : counts[CHECK_OPEN]                              ? "open"
                        : counts[CHECK_UNKNOWN] || !counts[CHECK_PENDING] ? "unknown"
                                                                          : "pending";
    const char *step = next_step(checks);
    json_t *spots = json_array();
    for (size_t i = 0; is_done && i < G_N_ELEMENTS(blind_spots); i++)
        json_array_append_new(spots, json_string(blind_spots[i]));
    json_object_update_new(list, json_pack("{ss sb si si si si ss? so s{ss*}}", "state", state, "done", is_done, "open",
                                           counts[CHECK_OPEN], "clear", counts[CHECK_CLEAR], "unknown",
                                           counts[CHECK_UNKNOWN], "pending", counts[CHECK_PENDING], "instruction",
                                           counts[CHECK_OPEN] ? instruction : NULL, "blindSpots", spots, "next", "step",
                                           step));
}

static bool add_timing(json_t *list, const Target *target, GError **error)
{
    g_auto(Saved) saved = {0};
    g_auto(Baseline) baseline = {0};
    if (!target_read(target, MEASUREMENT_FILE, &saved, error) || !baseline_read(target, &baseline, error))
        return false;
    if (!saved.stale && keep_regressed(saved.json) && g_strcmp0(baseline.digest, target->digest) != 0) {
        g_autoptr(json_t) own = json_object();
        check_add(own, "regression", CHECK_OPEN, "Revert the change, or accept it with: reprise baseline",
                  "a paint is later than in the baseline");
        checklist_add(list, "timing", own, NULL, NULL);
    }
    checklist_add(list, "timing", saved.json, saved.stale, "reprise scan");
    checklist_add(list, "discovery", json_object_get(saved.json, "chunkDiscovery"), saved.stale, "reprise scan");
    return true;
}

static bool add_saved(json_t *list, const Target *target, const char *signal, const json_t *failures, GError **error)
{
    g_autofree char *name = g_strconcat(signal, ".json", NULL), *cure = g_strconcat("reprise ", signal, NULL);
    g_auto(Saved) saved = {0};
    g_autoptr(GError) unread = NULL;
    const char *failure = json_text_at(failures, signal);
    if (!failure && !target_read(target, name, &saved, &unread))
        failure = unread->message;
    if (unread && !failures)
        return error_set(error, "%s", unread->message);
    if (failure)
        add_unknown(list, signal, cure, "it failed: ", failure);
    else
        checklist_add(list, signal, saved.json, saved.stale, cure);
    return true;
}

static bool add_parity(json_t *list, const Target *target, GError **error)
{
    g_autoptr(ParityStanding) standing = standing_read(target, error);
    if (!standing)
        return false;
    g_autoptr(json_t) own = json_object(), json = standing_to_json(standing);
    check_add(own, "parity", standing->state, standing_next(standing), "%s%s",
              standing->is_recovering ? "recover mode: " : "", standing->summary);
    json_object_set(json_array_get(json_object_get(own, "checks"), 0), "recovering",
                    json_object_get(json, "recovering"));
    checklist_add(list, "parity", own, NULL, NULL);
    json_object_set(list, "notices", json_object_get(json, "notices"));
    return true;
}

json_t *checklist_gather(const Target *target, const json_t *failures, GError **error)
{
    g_autoptr(json_t) list = json_pack("{so}", "dist", json_from_text(target->dist));
    if (!add_timing(list, target, error) || !add_saved(list, target, "coverage", failures, error) ||
        !add_saved(list, target, "profile", failures, error))
        return NULL;
    g_autoptr(json_t) graph = graph_lead(target);
    checklist_add(list, "graph", graph, NULL, "reprise graph");
    if (!add_parity(list, target, error))
        return NULL;
    checklist_conclude(list);
    return g_steal_pointer(&list);
}
