#include "harness/parity/standing.h"

#include "harness/parity/pages.h"
#include "harness/parity/run.h"

void standing_free(ParityStanding *standing)
{
    if (!standing)
        return;
    anchor_clear(&standing->anchor);
    logbook_clear(&standing->logbook);
    json_decref(standing->differing);
    json_decref(standing->withdrawn);
    g_free(standing->summary);
    g_free(standing->basis);
    g_free(standing->scope);
    g_free(standing);
}

ParityStanding *standing_read(const Target *target, GError **error)
{
    g_autoptr(ParityStanding) standing = g_new0(ParityStanding, 1);
    standing->target = target;
    if (!anchor_read(target, &standing->anchor, error) || !logbook_read(target, &standing->logbook, error))
        return NULL;
    standing_update(standing);
    return g_steal_pointer(&standing);
}

/* Takes `json`. */
static char *hash_of(json_t *json)
{
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

/* The link and the CPU are no part of it, as a check has neither. */
static char *find_basis(const ParityStanding *standing)
{
    static const char *const keys[] = {"archiveHash", "stubsHash", "storage", "document"};
    g_autoptr(json_t) conditions = target_conditions(standing->target);
    g_autoptr(GPtrArray) masks = anchor_names(&standing->anchor, "masks");
    json_t *parts = json_pack("[s? o]", standing->anchor.digest, json_from_texts(masks));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_array_append(parts, json_object_get(conditions, keys[i]));
    if (standing->target->state_file)
        json_array_append_new(parts, json_from_text(standing->target->state_file));
    return hash_of(parts);
}

static char *find_scope(const ParityStanding *standing)
{
    g_autoptr(GPtrArray) pages = anchor_names(&standing->anchor, "pages");
    g_autoptr(GPtrArray) viewports = anchor_names(&standing->anchor, "viewports");
    g_autofree char *own = pages_own(standing->target->archive);
    names_add(pages, own);
    return hash_of(json_pack("[o o]", json_from_texts(pages), json_from_texts(viewports)));
}

static bool holds(const json_t *check, const char *key, const char *value)
{
    return g_strcmp0(json_text_at(check, key), value) == 0;
}

static const char *first_reason(const json_t *page)
{
    const char *reason = json_string_value(json_array_get(json_object_get(page, "reasons"), 0));
    return reason ? reason : "no reason is known";
}

/* A new copy of a check's pages, as the approvals leave them. */
static json_t *pages_of(const ParityStanding *standing, const json_t *check)
{
    json_t *pages = json_deep_copy(json_object_get(check, "pages"));
    for (size_t i = 0; i < json_array_size(pages); i++)
        logbook_apply_approval(&standing->logbook, standing->anchor.digest, json_array_get(pages, i));
    return pages;
}

/* What is known of each page of this build, by its name. A page that could not be judged again still differs. */
static json_t *gather_pages(ParityStanding *standing, bool *is_complete)
{
    json_t *known = json_object();
    for (size_t i = 0; i < json_array_size(standing->logbook.checks); i++) {
        const json_t *check = json_array_get(standing->logbook.checks, i);
        if (!holds(check, "digest", standing->target->digest) || !holds(check, "basis", standing->basis))
            continue;
        json_t *next = holds(check, "scope", standing->scope) ? json_object() : json_incref(known);
        *is_complete |= next != known && !json_is_true(json_object_get(check, "outdated"));
        g_autoptr(json_t) pages = pages_of(standing, check);
        for (size_t k = 0; k < json_array_size(pages); k++) {
            json_t *page = json_array_get(pages, k);
            g_autofree char *name = parity_page_name(page);
            json_t *before = json_object_get(known, name);
            bool stays = parity_state(page) == PARITY_UNKNOWN && parity_state(before) == PARITY_DIFFERS;
            if (parity_state(page) == PARITY_DIFFERS)
                json_object_del(standing->withdrawn, name);
            else if (parity_state(page) == PARITY_CLEAR && parity_state(before) == PARITY_DIFFERS)
                json_object_set_new(standing->withdrawn, name, json_string(first_reason(before)));
            json_object_set(next, name, stays ? before : page);
        }
        json_decref(known);
        known = next;
    }
    return known;
}

/* Whether one of the `unknown` pages differed when it could last be judged, in any build. One that could not be judged
 * in full even then does not count, or recover mode would never end. */
static bool hides_difference(const ParityStanding *standing, const json_t *unknown)
{
    g_autoptr(json_t) judged = json_object();
    for (size_t i = 0; json_array_size(unknown) && i < json_array_size(standing->logbook.checks); i++) {
        const json_t *check = json_array_get(standing->logbook.checks, i);
        g_autoptr(json_t) pages = holds(check, "basis", standing->basis) ? pages_of(standing, check) : NULL;
        for (size_t k = 0; k < json_array_size(pages); k++) {
            g_autofree char *name = parity_page_name(json_array_get(pages, k));
            if (parity_state(json_array_get(pages, k)) != PARITY_UNKNOWN)
                json_object_set(judged, name, json_array_get(pages, k));
        }
    }
    for (size_t i = 0; i < json_array_size(unknown); i++) {
        g_autofree char *name = parity_page_name(json_array_get(unknown, i));
        const json_t *page = json_object_get(judged, name);
        if (parity_state(page) == PARITY_DIFFERS && !json_array_size(json_object_get(page, "unjudged")))
            return true;
    }
    return false;
}

static char *describe_pages(const json_t *pages, const char *what)
{
    const json_t *first = json_array_get(pages, 0);
    g_autofree char *name = parity_page_name(first);
    g_autofree char *more =
        json_array_size(pages) > 1 ? g_strdup_printf(" and %zu more", json_array_size(pages) - 1) : NULL;
    return g_strdup_printf("%s %s%s (%s)", what, name, more ? more : "", first_reason(first));
}

static const char *why_pending(const ParityStanding *standing)
{
    const json_t *checks = standing->logbook.checks, *last = json_array_get(checks, json_array_size(checks) - 1);
    if (!standing->anchor.json)
        return "no original is frozen yet";
    if (!holds(last, "digest", standing->target->digest))
        return "this build has not been compared with the original";
    if (!holds(last, "basis", standing->basis))
        return "the original, the archive, a stub, the login or the masks have changed since this build was compared";
    if (json_is_true(json_object_get(last, "outdated")))
        return "timed loads have shown another LCP element since this build was compared";
    return json_text_at(last, "scope") ? "pages or viewports were added since this build was compared"
                                       : "only some pages of this build were compared";
}

void standing_update(ParityStanding *standing)
{
    g_free(standing->basis);
    g_free(standing->scope);
    g_free(standing->summary);
    json_decref(standing->differing);
    json_decref(standing->withdrawn);
    standing->withdrawn = json_object();
    standing->basis = find_basis(standing);
    standing->scope = find_scope(standing);
    standing->differing = json_array();
    bool is_complete = false;
    g_autoptr(json_t) known = gather_pages(standing, &is_complete), unknown = json_array();
    const char *name;
    json_t *page;
    json_object_foreach(known, name, page)
    {
        if (parity_state(page) == PARITY_UNKNOWN)
            json_array_append(unknown, page);
        else if (parity_state(page) == PARITY_DIFFERS)
            json_array_append(standing->differing, page);
    }
    bool is_identical = g_strcmp0(standing->anchor.digest, standing->target->digest) == 0;
    bool differs = json_array_size(standing->differing) > 0, is_known = is_complete || is_identical;
    standing->is_recovering =
        differs || (standing->logbook.is_recovering && (!is_known || hides_difference(standing, unknown)));
    standing->state = differs                    ? CHECK_OPEN
                      : !is_known                ? CHECK_PENDING
                      : json_array_size(unknown) ? CHECK_UNKNOWN
                                                 : CHECK_CLEAR;
    if (differs)
        standing->summary = describe_pages(standing->differing, "it renders differently from the original on");
    else if (!is_known)
        standing->summary = g_strdup(why_pending(standing));
    else if (json_array_size(unknown))
        standing->summary = describe_pages(unknown, "nothing is known of");
    else
        standing->summary = g_strdup(is_identical ? "the build has the original's own files"
                                                  : "every page renders as in the original, or as was approved");
}

bool standing_save(ParityStanding *standing, GError **error)
{
    standing_update(standing);
    standing->logbook.is_recovering = standing->is_recovering;
    return logbook_save(standing->target, &standing->logbook, error);
}

void standing_doubt_untimed(ParityStanding *standing)
{
    for (size_t i = 0; i < json_array_size(standing->logbook.checks); i++) {
        json_t *check = json_array_get(standing->logbook.checks, i);
        if (holds(check, "digest", standing->target->digest) && !json_is_true(json_object_get(check, "timed")))
            json_object_set_new(check, "outdated", json_true());
    }
}

bool standing_approve(ParityStanding *standing, const char *page, const char *reason, GError **error)
{
    size_t count = json_array_size(standing->logbook.approvals);
    for (size_t i = 0; i < json_array_size(standing->differing); i++)
        if (holds(json_array_get(standing->differing, i), "page", page))
            logbook_approve(&standing->logbook, standing->anchor.digest, json_array_get(standing->differing, i),
                            reason);
    if (count == json_array_size(standing->logbook.approvals))
        return error_set(
            error, "this build has no known difference on %s to approve; see which pages differ with: reprise parity",
            page);
    return standing_save(standing, error);
}

static const char *text_or_dash(const json_t *json, const char *key)
{
    return json_text_at(json, key) ? json_text_at(json, key) : "-";
}

static json_t *list_notices(const ParityStanding *standing)
{
    json_t *notices = json_array();
    const json_t *manifest = standing->anchor.json, *item;
    size_t i;
    json_array_foreach(json_object_get(manifest, "replaced"), i, item)
    {
        json_array_append_new(notices,
                              json_sprintf("The original was replaced at %s, so changes before that are not compared",
                                           text_or_dash(item, "at")));
    }
    if (json_is_true(json_object_get(manifest, "afterBaseline")))
        json_array_append_new(notices, json_string("The original was frozen after another build had been pinned, so "
                                                   "changes since that baseline are not all compared"));
    json_array_foreach(json_object_get(manifest, "masks"), i, item)
    {
        if (json_is_true(json_object_get(item, "late")))
            json_array_append_new(notices, json_sprintf("The mask %s was added at %s, after the original was frozen",
                                                        text_or_dash(item, "name"), text_or_dash(item, "at")));
    }
    json_array_foreach(standing->logbook.approvals, i, item)
    {
        g_autofree char *name = parity_page_name(item);
        json_array_append_new(notices, json_sprintf("A difference on %s was approved at %s: %s", name,
                                                    text_or_dash(item, "at"), text_or_dash(item, "reason")));
    }
    const char *page;
    json_object_foreach(standing->withdrawn, page, item)
    {
        json_array_append_new(notices, json_sprintf("This same build differed on %s in an earlier check: %s", page,
                                                    json_string_value(item)));
    }
    g_autofree char *limit = pages_limit_note((guint)CLAMP(json_number_at(manifest, "unreadPages", 0), 0, G_MAXINT));
    if (limit)
        json_array_append_new(notices, json_string(limit));
    return notices;
}

json_t *standing_to_json(const ParityStanding *standing)
{
    return json_pack("{ss so sb ss sO? so}", "state",
                     standing->state == CHECK_OPEN ? "differs" : check_state_name(standing->state), "summary",
                     json_from_text(standing->summary), "recovering", standing->is_recovering, "strategy",
                     standing->logbook.checks_each_tweak ? STRATEGY_EACH_TWEAK : STRATEGY_ON_DEMAND, "anchor",
                     standing->anchor.json, "notices", list_notices(standing));
}

char *standing_objection(const json_t *json)
{
    if (parity_state(json) == PARITY_DIFFERS)
        return g_strdup(json_text_at(json, "summary"));
    return json_is_true(json_object_get(json, "recovering"))
               ? g_strdup("a difference from the original was found, and no check of every page has been clear since")
               : NULL;
}

const char *standing_next(const ParityStanding *standing)
{
    switch (standing->state) {
    case CHECK_OPEN:
        return "Mend or revert the change, build, and run: reprise parity (for help: reprise parity recover)";
    case CHECK_UNKNOWN:
        return "Mend the cause, or --mask what will not hold still, and run: reprise parity";
    case CHECK_PENDING:
        return standing->is_recovering ? "reprise parity" : "reprise scan --parity";
    default:
        return NULL;
    }
}
