/* `parity`, and its actions. */
#include "base/shell.h"
#include "harness/cli/aim.h"
#include "harness/cli/outlet.h"
#include "harness/cli/output.h"
#include "harness/cli/settings.h"
#include "harness/lab/measurement.h"
#include "harness/parity/inspection.h"
#include "harness/parity/lcp.h"
#include "harness/parity/pages.h"
#include "harness/parity/state_text.h"
#include "harness/report/next.h"

#include <string.h>

#define CHECK_FLAGS \
    FLAG_ONLY, FLAG_PAGES, FLAG_MASK, FLAG_VIEWPORT, FLAG_AGAINST, FLAG_PARITY_EXIT_CODE, FLAG_REPORT, FLAG_LABEL

typedef struct {
    const char *name, *usage;
    guint least_words, most_words; /* after its name */
    FlagId own_flag;
    /* Adds to `json` and `text`. */
    bool (*run)(const Arguments *arguments, ParityStanding *standing, json_t *json, Text *text, GError **error);
} Action;

static bool print(const Arguments *arguments, json_t *json, Text *text, const char *step, GError **error)
{
    json_t *next = json_pack("{ss*}", "step", step);
    json_object_set_new(json, "next", next);
    next_to_text(text, next);
    return arguments_has(arguments, FLAG_JSON) ? output_json(json, error) : output_text(text, error);
}

static bool show_anchor(const Arguments *arguments, ParityStanding *standing, json_t *json, Text *text, GError **error)
{
    bool freezes = arguments_has(arguments, FLAG_REPLACE) || !standing->anchor.json;
    if (freezes) {
        standing->logbook.is_recovering = false;
        if (!anchor_freeze(standing->target, &standing->anchor, error) || !standing_save(standing, error))
            return false;
        text_line(text, TONE_STRONG, "This build is the original now.");
    }
    json_object_update_new(json,
                           json_pack("{sb so}", "frozen", freezes, "build", json_from_text(standing->anchor.build)));
    anchor_text(text, &standing->anchor);
    return true;
}

static bool approve(const Arguments *arguments, ParityStanding *standing, json_t *json, Text *text, GError **error)
{
    const char *reason = arguments_text(arguments, FLAG_REASON);
    if (!reason || !reason[strspn(reason, " \t\r\n")])
        return error_set(error, "an approval needs a reason, which every verdict will show; add --reason TEXT");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!pages_read(standing->target->archive, arguments_texts(arguments, FLAG_PARITY_WORDS) + 1, names, error))
        return false;
    if (names->len != 1)
        return error_set(error, "an approval is for one page; approve each by itself");
    if (!standing_approve(standing, names->pdata[0], reason, error))
        return false;
    json_object_set(json, "approvals", standing->logbook.approvals);
    text_line(text, TONE_STRONG, "Approved. Any further change to %s opens it again.", (const char *)names->pdata[0]);
    return true;
}

static bool recover(G_GNUC_UNUSED const Arguments *arguments, ParityStanding *standing, json_t *json, Text *text,
                    G_GNUC_UNUSED GError **error)
{
    g_autofree char *dist = shell_word(standing->target->dist);
    /* One page is quicker, and another that is UNKNOWN cannot make git skip each good commit. --only splits at commas.
     */
    const char *page = json_text_at(json_array_get(standing->differing, 0), "page");
    g_autofree char *only = page && !strchr(page, ',') ? shell_word(page) : NULL;
    g_autofree char *script = g_strdup_printf(
        "npm run build || exit 125; reprise parity --dist %s%s%s --exit-code; s=$?; exit $((s > 1 ? 125 : s))", dist,
        only ? " --only " : "", only ? only : "");
    g_autofree char *quoted = shell_word(script), *bisect = g_strconcat("git bisect run sh -c ", quoted, NULL);
    json_object_update_new(json, json_pack("{sO so}", "pages", standing->differing, "bisect", json_from_text(bisect)));
    recovery_text(text, standing, bisect);
    return true;
}

static bool set_strategy(const Arguments *arguments, ParityStanding *standing, G_GNUC_UNUSED json_t *json, Text *text,
                         GError **error)
{
    const char *name = arguments_texts(arguments, FLAG_PARITY_WORDS)[1];
    if (name) {
        standing->logbook.checks_each_tweak = g_str_equal(name, STRATEGY_EACH_TWEAK);
        if (!standing->logbook.checks_each_tweak && !g_str_equal(name, STRATEGY_ON_DEMAND))
            return error_set(error, "there is no strategy '%s'; give " STRATEGY_EACH_TWEAK " or " STRATEGY_ON_DEMAND,
                             name);
        if (!standing_save(standing, error) || !target_remember(standing->target, error))
            return false;
    }
    strategy_text(text, &standing->logbook);
    return true;
}

static bool list_history(G_GNUC_UNUSED const Arguments *arguments, ParityStanding *standing, json_t *json, Text *text,
                         G_GNUC_UNUSED GError **error)
{
    json_t *checks = json_deep_copy(standing->logbook.checks);
    for (size_t i = 0; i < json_array_size(checks); i++) {
        g_autofree char *snapshot = logbook_snapshot(standing->target, json_array_get(checks, i));
        json_object_set_new(json_array_get(checks, i), "snapshot", json_from_text(snapshot));
    }
    json_object_set_new(json, "checks", checks);
    checks_text(text, checks);
    return true;
}

static const Action actions[] = {
    {"anchor", "anchor [--replace]", 0, 0, FLAG_REPLACE, show_anchor},
    {"approve", "approve PAGE --reason TEXT", 1, 1, FLAG_REASON, approve},
    {"recover", "recover", 0, 0, FLAG_NONE, recover},
    {"strategy", "strategy each-tweak|on-demand", 0, 1, FLAG_NONE, set_strategy},
    {"history", "history", 0, 0, FLAG_NONE, list_history},
};

/* `action` is NULL for a check. */
static bool check_flags(const Arguments *arguments, const Action *action, GError **error)
{
    for (const Action *other = actions; other < actions + G_N_ELEMENTS(actions); other++)
        if (other != action && other->own_flag && arguments_has(arguments, other->own_flag))
            return error_set(error, "%s belongs to another action; write: reprise parity %s",
                             flags[other->own_flag].name, other->usage);
    static const FlagId of_check[] = {CHECK_FLAGS, FLAG_NONE};
    for (const FlagId *id = of_check; action && *id; id++)
        if (arguments_has(arguments, *id))
            return error_set(error, "%s is for a check, not for 'parity %s'; drop one of the two", flags[*id].name,
                             action->name);
    return true;
}

static const Action *find_action(const char *const *words, GError **error)
{
    for (const Action *action = actions; action < actions + G_N_ELEMENTS(actions); action++) {
        if (!g_str_equal(words[0], action->name))
            continue;
        guint count = g_strv_length((char **)words) - 1;
        if (count >= action->least_words && count <= action->most_words)
            return action;
        error_set(error, "'parity %s' has too %s words; write: reprise parity %s", action->name,
                  count < action->least_words ? "few" : "many", action->usage);
        return NULL;
    }
    error_set(
        error,
        "parity has no action '%s'; give anchor, approve, recover, strategy or history, or name pages with --only",
        words[0]);
    return NULL;
}

static const char *next_step(const ParityStanding *standing)
{
    return standing->state == CHECK_PENDING ? "reprise parity" : standing_next(standing);
}

static bool act(const Arguments *arguments, GError **error)
{
    const char *const *words = arguments_texts(arguments, FLAG_PARITY_WORDS);
    const Action *action = find_action(words, error);
    if (!action || !check_flags(arguments, action, error))
        return false;
    bool changes_state = words[1] || action->run == show_anchor;
    g_autoptr(Target) target = changes_state ? aim_target_alone(arguments, error) : aim_target(arguments, error);
    g_autoptr(ParityStanding) standing = target ? standing_read(target, error) : NULL;
    g_autoptr(json_t) json = json_object();
    g_autoptr(Text) text = output_new_text();
    if (!standing || !action->run(arguments, standing, json, text, error))
        return false;
    g_autoptr(json_t) state = standing_to_json(standing);
    json_object_update(json, state);
    text_break(text);
    standing_text(text, state);
    return print(arguments, json, text, next_step(standing), error);
}

static json_t *inspect(const Arguments *arguments, ParityStanding *standing, const char *against, GError **error)
{
    const Target *target = standing->target;
    g_auto(Saved) last = {0};
    Inspection inspection = {.scope = aim_scope(arguments),
                             .only = arguments_texts(arguments, FLAG_ONLY),
                             .label = arguments_text(arguments, FLAG_LABEL),
                             .against = against};
    if (!inspection_check(standing, &inspection, true, error) || !target_read(target, MEASUREMENT_FILE, &last, error))
        return NULL;
    if (!against && !last.stale) {
        inspection.timed[0] = lcp_of_original(target, &standing->anchor);
        inspection.timed[1] = json_object_get(json_object_get(last.json, "originalLcp"), "loads");
    }
    return inspection_run(standing, &inspection, error);
}

static Status check(const Arguments *arguments, GError **error)
{
    g_autoptr(Outlet) outlet = check_flags(arguments, NULL, error) ? outlet_new(arguments, error) : NULL;
    g_autoptr(GArray) dists = outlet ? settings_dists(arguments_texts(arguments, FLAG_AGAINST), error) : NULL;
    g_autoptr(Target) target = dists ? aim_target_alone(arguments, error) : NULL;
    g_autoptr(ParityStanding) standing = target ? standing_read(target, error) : NULL;
    const char *against = standing && dists->len ? g_array_index(dists, NamedDist, 0).folder : NULL;
    g_autoptr(json_t) result = standing ? inspect(arguments, standing, against, error) : NULL;
    if (!result)
        return STATUS_ERROR;

    g_autoptr(Text) text = output_new_text();
    const char *step = against ? NULL : standing->state == CHECK_CLEAR ? "reprise verdict" : next_step(standing);
    bool is_frozen = json_is_true(json_object_get(result, "frozen"));
    if (is_frozen) {
        text_line(text, TONE_STRONG, "This build is frozen as the original, which later ones must render like.");
        anchor_text(text, &standing->anchor);
        text_break(text);
        step = "Change the app, build it into the same folder, and run: reprise parity";
    }
    if (!is_frozen || parity_state(result) != PARITY_CLEAR)
        parity_print(text, result);
    json_object_set_new(result, "original", against ? json_null() : standing_to_json(standing));
    const json_t *original = json_object_get(result, "original");
    if (!against && parity_state(result) == PARITY_CLEAR && standing->state != CHECK_CLEAR)
        standing_text(text, original);
    else
        notices_text(text, original);
    bool is_printed = print(arguments, result, text, step, error);
    if (!outlet_write_report(outlet, result, NULL) || !is_printed)
        return STATUS_ERROR;
    if (!arguments_has(arguments, FLAG_PARITY_EXIT_CODE))
        return STATUS_DONE;
    return parity_state(result) == PARITY_UNKNOWN ? STATUS_CANNOT_TELL : aim_judge_parity(result);
}

static Status run_parity(const Arguments *arguments, GError **error)
{
    if (!arguments_has(arguments, FLAG_PARITY_WORDS))
        return check(arguments, error);
    return act(arguments, error) ? STATUS_DONE : STATUS_ERROR;
}

const Command parity_command = {
    .name = "parity",
    .summary = "check that a build still renders what the original did",
    .usage = "[ACTION] [--app DIR | --dist DIST] [--archive ARCHIVE] [FLAG...]",
    .about =
        (const char *const[]){
            "The first parity, scan or measure of a target freezes a copy of its build. Later ones render each",
            "page from both, unthrottled, and compare pixels, text, accessible names, errors and the LCP element.",
            "With an archive, both get the recorded API. --exit-code gives 1 if a page differs, and 125 if one",
            "could not be judged. 'reprise parity recover' prints the line for git bisect run.", NULL},
    .examples =
        (const char *const[]){"reprise parity --dist ./dist", "reprise parity --pages /cart,/help --viewport phone",
                              "reprise parity approve /help --reason 'new wording'", NULL},
    .flags = (const FlagId[]){FLAG_PARITY_WORDS, AIM_FLAGS, CHECK_FLAGS, FLAG_REPLACE, FLAG_REASON, FLAG_COOKIE,
                              FLAG_STORAGE_STATE, FLAG_MOUNT, FLAG_IGNORE_PARAM, FLAG_STUB, FLAG_DOCUMENT, FLAG_TIMEOUT,
                              FLAG_CHROME, FLAG_CHROME_ARG, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_parity,
};
