#include "harness/parity/inspection.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "browser/capture/capture.h"
#include "harness/ledger/provenance.h"
#include "harness/parity/pages.h"
#include "harness/parity/viewport.h"

/* Lists of char *: what is pinned, and what is to be. */
typedef struct {
    GPtrArray *pages, *viewports, *kept_masks;
    GPtrArray *only; /* empty for every page */
} Plan;

static void plan_clear(Plan *plan)
{
    GPtrArray *lists[] = {plan->pages, plan->viewports, plan->kept_masks, plan->only};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_clear_pointer(&lists[i], g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

static bool has_name(GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
}

static bool make_plan(const ParityStanding *standing, const Inspection *inspection, Plan *plan, GError **error)
{
    const Archive *archive = standing->target->archive;
    const Anchor *anchor = &standing->anchor;
    *plan = (Plan){anchor_names(anchor, "pages"), anchor_names(anchor, "viewports"), anchor_names(anchor, "masks"),
                   g_ptr_array_new_with_free_func(g_free)};
    g_autofree char *own = pages_own(archive);
    names_add(plan->pages, own);
    g_autoptr(GPtrArray) sizes = viewports_new(archive);
    if (!parity_check_scope(&inspection->scope, archive, error) ||
        !pages_read(archive, inspection->scope.pages, plan->pages, error) ||
        !pages_read(archive, inspection->only, plan->only, error) ||
        !viewports_read(inspection->scope.viewports, plan->viewports, error))
        return false;
    for (guint i = 0; i < plan->viewports->len; i++)
        if (!viewports_read((const char *const[]){plan->viewports->pdata[i], NULL}, sizes, error))
            return false;
    guint masks = plan->kept_masks->len;
    for (const char *const *mask = inspection->scope.masks; mask && *mask; mask++)
        masks += !has_name(plan->kept_masks, *mask);
    if (masks > PAGES_MAX)
        return error_set(error, "there are too many masks; the limit is %d", PAGES_MAX);
    for (guint i = 0; anchor->json && !inspection->against && i < plan->only->len; i++)
        if (!has_name(plan->pages, plan->only->pdata[i]))
            return error_set(
                error,
                "--only %s is not one of the pages; list them with 'reprise parity anchor', or add it with --pages",
                (const char *)plan->only->pdata[i]);
    return true;
}

/* Masks are never removed, and a new one may be pinned with no load. Only Chrome knows what a selector is. */
static bool check_new_masks(const Target *target, const Inspection *inspection, const Plan *plan, GError **error)
{
    bool has_new = false;
    for (const char *const *mask = inspection->scope.masks; mask && *mask; mask++)
        has_new |= !has_name(plan->kept_masks, *mask);
    if (!has_new)
        return true;
    g_autoptr(Stage) stage = target_stage(target, error);
    return stage && capture_check_masks(stage_browser(stage), inspection->scope.masks, error);
}

bool inspection_check(const ParityStanding *standing, const Inspection *inspection, bool will_run, GError **error)
{
    g_auto(Plan) plan = {0};
    return make_plan(standing, inspection, &plan, error) &&
           (!will_run || inspection->against || !standing->anchor.json ||
            anchor_check_copy(&standing->anchor, error)) &&
           check_new_masks(standing->target, inspection, &plan, error);
}

/* Pages are never removed, so one that nothing can serve, which is most often a typo, is not pinned. */
static bool pin(ParityStanding *standing, const Inspection *inspection, const Plan *plan, bool is_late, GError **error)
{
    const Target *target = standing->target;
    Anchor *anchor = &standing->anchor;
    guint pinned = (guint)json_array_size(json_object_get(anchor->json, "pages"));
    g_autoptr(Pages) pages =
        pinned < plan->pages->len ? pages_open(target->archive, anchor->build, target->dist, NULL) : NULL;
    for (guint i = pinned; pages && i < plan->pages->len; i++) {
        g_autofree char *url = pages_url(pages, plan->pages->pdata[i]);
        if (url && json_array_size(json_object_get(anchor->json, "pages")) < PAGES_MAX)
            anchor_pin(anchor, "pages", plan->pages->pdata[i], is_late);
    }
    for (guint i = 0; i < plan->viewports->len; i++)
        anchor_pin(anchor, "viewports", plan->viewports->pdata[i], is_late);
    for (const char *const *mask = inspection->scope.masks; mask && *mask; mask++)
        anchor_pin(anchor, "masks", *mask, is_late);
    standing_update(standing);
    return anchor_save(target, anchor, error);
}

bool inspection_pin(ParityStanding *standing, const Inspection *inspection, GError **error)
{
    g_auto(Plan) plan = {0};
    return make_plan(standing, inspection, &plan, error) &&
           pin(standing, inspection, &plan, !inspection->is_first, error);
}

static const char *const *as_strv(GPtrArray *names, GStrv *owner)
{
    *owner = g_new0(char *, names->len + 1);
    for (guint i = 0; i < names->len; i++)
        (*owner)[i] = g_strdup(names->pdata[i]);
    return (const char *const *)*owner;
}

static json_t *compare(const ParityStanding *standing, const Inspection *inspection, const Plan *plan, GError **error)
{
    const Target *target = standing->target;
    g_autofree char *folder = target_path(target, inspection->against ? "parity/against" : "parity/pages");
    if (inspection->against)
        files_remove_tree(folder);
    g_auto(GStrv) pages = NULL, viewports = NULL, masks = NULL;
    ParityJob job = {
        .options = &target->options,
        .original = inspection->against ? inspection->against : standing->anchor.build,
        .current = target->dist,
        .scope = {as_strv(plan->only->len ? plan->only : plan->pages, &pages), inspection->scope.masks,
                  as_strv(plan->viewports, &viewports)},
        .is_exact = plan->only->len || !inspection->against,
        .kept_masks = as_strv(plan->kept_masks, &masks),
        .folder = folder,
        .timed = {inspection->timed[0], inspection->timed[1]},
    };
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) result = parity_run(&job, &failure);
    /* A build under way is the likeliest cause of a failure, and of a difference. */
    if (!interrupt_check(error) || !target_check_unchanged(target, error))
        return NULL;
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return g_steal_pointer(&result);
}

static bool keep(ParityStanding *standing, json_t *result, bool is_partial, GError **error)
{
    const Target *target = standing->target;
    g_autoptr(Provenance) provenance = provenance_take(NULL, NULL);
    json_object_update_new(result, json_pack("{so ss? ss sb ss ss?}", "at", store_now(), "commit", provenance->commit,
                                             "digest", target->digest, "partial", is_partial, "basis", standing->basis,
                                             "scope", is_partial ? NULL : standing->scope));
    if (!logbook_add(target, &standing->logbook, result, error) || !standing_save(standing, error))
        return false;
    const json_t *pages = json_object_get(result, "pages");
    for (size_t i = 0; i < json_array_size(pages); i++)
        logbook_apply_approval(&standing->logbook, standing->anchor.digest, json_array_get(pages, i));
    parity_conclude(result);
    return target_save(target, ANCHOR_REPORT, result, error);
}

json_t *inspection_run(ParityStanding *standing, const Inspection *inspection, GError **error)
{
    bool freezes = !standing->anchor.json && !inspection->against;
    if (freezes && !anchor_freeze(standing->target, &standing->anchor, error))
        return NULL;
    g_auto(Plan) plan = {0};
    g_autoptr(json_t) result =
        make_plan(standing, inspection, &plan, error) ? compare(standing, inspection, &plan, error) : NULL;
    if (!result)
        return NULL;
    bool is_first = freezes || inspection->is_first, is_partial = plan.only->len && plan.only->len < plan.pages->len;
    bool is_timed = json_array_size(inspection->timed[0]) && json_array_size(inspection->timed[1]);
    json_object_update_new(result,
                           json_pack("{sb sb so so}", "frozen", is_first, "timed", is_timed, "against",
                                     json_from_text(inspection->against), "label", json_from_text(inspection->label)));
    bool is_kept = inspection->against ? target_remember(standing->target, error)
                                       : pin(standing, inspection, &plan, !is_first, error) &&
                                             keep(standing, result, is_partial, error);
    return is_kept ? g_steal_pointer(&result) : NULL;
}
