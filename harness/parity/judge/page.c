#include "harness/parity/judge/page.h"

#include "harness/parity/judge/evidence.h"
#include "harness/parity/judge/judgement.h"
#include "harness/parity/judge/studio.h"

typedef struct {
    Studio studio;
    Pictures pictures;
    Findings *findings;
    GError *failure; /* of the render that could not be taken */
    guint failed_dist;
} Hearing;

static void hearing_clear(Hearing *hearing)
{
    studio_clear(&hearing->studio);
    pictures_clear(&hearing->pictures);
    findings_free(hearing->findings);
    g_clear_error(&hearing->failure);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hearing, hearing_clear)

static bool take(Hearing *hearing, guint dist)
{
    hearing->failed_dist = dist;
    return studio_take(&hearing->studio, dist, &hearing->failure);
}

static bool differs(Hearing *hearing)
{
    const Studio *studio = &hearing->studio;
    findings_free(hearing->findings);
    hearing->findings = judgement_make(&studio->renders[PAGE_ORIGINAL], &studio->renders[PAGE_CURRENT], studio->task,
                                       &hearing->pictures);
    return findings_differ(hearing->findings);
}

static bool needs_more(Hearing *hearing)
{
    return differs(hearing) ? hearing->findings->may_be_noise : hearing->findings->is_in_doubt;
}

static char *first_reason(const Findings *findings)
{
    g_autoptr(json_t) json = findings_json(findings);
    return g_strdup(json_string_value(json_array_get(json_object_get(json, "reasons"), 0)));
}

/* False if a render could not be taken. */
static bool hear(Hearing *hearing)
{
    const Renders *originals = &hearing->studio.renders[PAGE_ORIGINAL];
    if (!take(hearing, PAGE_ORIGINAL) || !take(hearing, PAGE_CURRENT) || !take(hearing, PAGE_ORIGINAL))
        return false;
    if (!differs(hearing))
        return true;
    g_autofree char *seen = first_reason(hearing->findings);
    if (!take(hearing, PAGE_CURRENT))
        return false;
    while (needs_more(hearing) && originals->count < RENDERS_MAX)
        if (!take(hearing, PAGE_ORIGINAL))
            return false;
    if (!findings_differ(hearing->findings) && !hearing->findings->is_in_doubt)
        findings_note(hearing->findings, "seen once, and put down to chance by more renders: %s", seen);
    return true;
}

static void report_failure(Hearing *hearing)
{
    const char *message = hearing->failure->message;
    pictures_clear(&hearing->pictures);
    findings_free(hearing->findings);
    Findings *findings = hearing->findings = findings_new();
    if (hearing->failed_dist == PAGE_CURRENT && !hearing->studio.failures[PAGE_ORIGINAL] &&
        g_error_matches(hearing->failure, REPRISE_ERROR, ERROR_INVALID_LOAD)) {
        findings_add(findings, FINDING_CRASH, "the current build fails twice where the original renders: %s", message);
        findings_sign(findings, "crash", message);
    } else {
        findings_add(findings, FINDING_UNCAPTURED, "the %s could not be captured: %s",
                     hearing->failed_dist == PAGE_CURRENT ? "current build" : "original", message);
    }
}

static void add_notes(Findings *findings, const Studio *studio)
{
    if (studio->keeps_day)
        findings_note(findings, "a day later the original goes to another page, so its clock was moved by minutes");
    if (studio->failures[PAGE_CURRENT])
        findings_note(findings, "a load of the current build crashed or hung, and was taken again");
}

json_t *page_judge(Stage *stage, const PageTask *task, GError **error)
{
    int64_t start_us = g_get_monotonic_time();
    g_auto(Hearing) hearing = {.studio = studio_open(stage, task)};
    if (hear(&hearing)) {
        add_notes(hearing.findings, &hearing.studio);
    } else if (g_error_matches(hearing.failure, REPRISE_ERROR, ERROR_INTERRUPTED)) {
        g_propagate_error(error, g_steal_pointer(&hearing.failure));
        return NULL;
    } else {
        report_failure(&hearing);
    }
    const Renders *renders = hearing.studio.renders;
    json_t *evidence =
        evidence_write(task->folder, &renders[PAGE_ORIGINAL], &renders[PAGE_CURRENT], &hearing.pictures, error);
    if (!evidence)
        return NULL;
    json_t *page = json_pack("{so s{si si}}", "page", json_from_text(task->page), "viewport", "width", task->width,
                             "height", task->height);
    json_object_update_new(page, findings_json(hearing.findings));
    json_object_update_new(page, json_pack("{so si sI}", "evidence", evidence, "loads", (int)hearing.studio.loads, "ms",
                                           (json_int_t)(g_get_monotonic_time() - start_us) / 1000));
    return page;
}
