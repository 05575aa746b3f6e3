/* The lab's commands that start no browser: `target`, `status`, `baseline` and `verdict`. */
#include "harness/lab/status.h"

#include "harness/cli/aim.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/demo/demo.h"
#include "harness/lab/checklist.h"
#include "harness/parity/state_text.h"
#include "harness/report/lab.h"
#include "harness/report/next.h"

static const FlagId target_flags[] = {FLAG_APP_OPERAND, AIM_FLAGS,      FLAG_DEMO, FLAG_FEATURES, FLAG_RESET,
                                      FLAG_CLEAR,       AIM_LOAD_FLAGS, FLAG_JSON, FLAG_HELP,     FLAG_NONE};

static Status print(const Arguments *arguments, const json_t *json, Text *text, GError **error)
{
    next_to_text(text, json_object_get(json, "next"));
    bool is_printed = arguments_has(arguments, FLAG_JSON) ? output_json(json, error) : output_text(text, error);
    return is_printed ? STATUS_DONE : STATUS_ERROR;
}

static Status clear_target(const Arguments *arguments, GError **error)
{
    for (const FlagId *id = target_flags; *id; id++)
        if (*id != FLAG_CLEAR && *id != FLAG_JSON && !arguments_exclude(arguments, FLAG_CLEAR, *id, error))
            return STATUS_ERROR;
    g_autoptr(json_t) json = json_pack("{sn}", "dist");
    g_autoptr(Text) text = output_new_text();
    text_line(text, TONE_PLAIN, "There is no current target now. What each one has measured and pinned is kept.");
    return store_set_current(NULL, error) ? print(arguments, json, text, error) : STATUS_ERROR;
}

static Status show_status(const Arguments *arguments, const Target *target, GError **error)
{
    g_autoptr(json_t) status = status_gather(target, error);
    if (!status)
        return STATUS_ERROR;
    g_autoptr(Text) text = output_new_text();
    lab_target_text(text, target);
    lab_status_text(text, status);
    standing_text(text, json_object_get(status, "original"));
    json_object_set_new(status, "demoModes", demo_modes(target->app));
    demo_modes_text(text, json_object_get(status, "demoModes"));
    return print(arguments, status, text, error);
}

static Target *aim_at_demo(const Arguments *arguments, GError **error)
{
    static const FlagId others[] = {FLAG_APP, FLAG_APP_OPERAND, FLAG_LAB_DIST};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (!arguments_exclude(arguments, FLAG_DEMO, others[i], error))
            return NULL;
    g_autofree char *app = demo_find(error);
    return app ? aim_target_at(arguments, app, NULL, NULL, error) : NULL;
}

static Status run_target(const Arguments *arguments, GError **error)
{
    if (arguments_has(arguments, FLAG_CLEAR))
        return clear_target(arguments, error);
    g_autoptr(Target) target =
        arguments_has(arguments, FLAG_DEMO) ? aim_at_demo(arguments, error) : aim_target(arguments, error);
    return target && target_remember(target, error) ? show_status(arguments, target, error) : STATUS_ERROR;
}

static Status run_status(const Arguments *arguments, GError **error)
{
    g_autoptr(Target) target = aim_target(arguments, error);
    return target ? show_status(arguments, target, error) : STATUS_ERROR;
}

static bool check_pinnable(const Saved *last, const char *fault, GError **error)
{
    if (!last->json)
        return error_set(error, "this target has no measurement to pin; run: reprise scan");
    if (last->stale)
        return error_set(error, "%s since the last measurement; run: reprise scan --pin", last->stale);
    if (json_is_true(json_object_get(last->json, "quick")))
        return error_set(error, "the last measurement was a --quick probe; run: reprise scan --pin");
    return !fault || error_set(error, "%s; mend that and scan again, or pin it all the same with --force", fault);
}

/* What one who pins that measurement should know; NULL if nothing. */
static char *doubt_of(const json_t *last)
{
    char *fault = keep_fault(last);
    const char *reason = json_text_at(last, "keepReason");
    if (fault)
        return fault;
    if (json_is_true(json_object_get(last, "probe")))
        return g_strdup("it was measured only once");
    bool was_paired = json_number_at(json_object_get(last, "paintComparison"), "pairs", 0) > 0;
    return (was_paired || json_is_object(json_object_get(last, "overruled"))) &&
                   !json_is_true(json_object_get(last, "keep"))
               ? g_strconcat("it is not a keeper: ", reason, NULL)
               : NULL;
}

static Status run_baseline(const Arguments *arguments, GError **error)
{
    g_autoptr(Target) target = aim_target_alone(arguments, error);
    g_auto(Saved) last = {0};
    if (!target || !target_read(target, MEASUREMENT_FILE, &last, error))
        return STATUS_ERROR;
    g_autoptr(ParityStanding) standing = standing_read(target, error);
    if (!standing ||
        (standing->state == CHECK_OPEN &&
         !error_set(error, "%s; mend that, or if it is meant, see: reprise parity recover", standing->summary)))
        return STATUS_ERROR;
    g_autoptr(json_t) original = standing_to_json(standing);
    keep_review(last.json, original);
    g_autofree char *fault = arguments_has(arguments, FLAG_PIN_ANYWAY) ? NULL : keep_fault(last.json);
    if (!check_pinnable(&last, fault, error) || !baseline_pin(target, last.json, error))
        return STATUS_ERROR;
    g_autoptr(json_t) status = status_gather(target, error);
    if (!status)
        return STATUS_ERROR;
    g_autofree char *doubt = doubt_of(last.json);
    json_object_set_new(status, "pinned", json_true());
    json_object_set_new(status, "warning", json_from_text(doubt));
    g_autoptr(Text) text = output_new_text();
    text_line(text, TONE_STRONG, "Pinned: later scans are compared with a copy of this build.");
    if (doubt)
        text_line(text, TONE_DOUBTFUL, "warning: %s", doubt);
    return print(arguments, status, text, error);
}

static Status run_verdict(const Arguments *arguments, GError **error)
{
    g_autoptr(Target) target = aim_target(arguments, error);
    g_autoptr(json_t) list = target ? checklist_gather(target, NULL, error) : NULL;
    if (!list)
        return STATUS_ERROR;
    g_autoptr(Text) text = output_new_text();
    lab_checklist_text(text, list, false);
    notices_text(text, list);
    return print(arguments, list, text, error);
}

const Command target_command = {
    .name = "target",
    .summary = "show or set the build that the lab's commands work on",
    .usage = "[DIR] [FLAG...]",
    .about =
        (const char *const[]){
            "Makes the build of the project in DIR, or --dist, the current target, and remembers its archive,",
            "page, features and conditions. Cookies and flags for Chrome are never remembered. Each target has",
            "a baseline and results of its own, in .reprise in the current folder or in $REPRISE_STATE.", NULL},
    .examples =
        (const char *const[]){"reprise target . --archive /tmp/example",
                              "reprise target --bandwidth 26 --rtt 120 --cpu 1", "reprise target --reset", NULL},
    .flags = target_flags,
    .run = run_target,
};

const Command status_command = {
    .name = "status",
    .summary = "show the target, its last measurement and its baseline",
    .usage = "[FLAG...]",
    .about = (const char *const[]){"It loads nothing and changes nothing.", NULL},
    .examples = (const char *const[]){"reprise status", NULL},
    .flags = (const FlagId[]){AIM_FLAGS, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_status,
};

const Command baseline_command = {
    .name = "baseline",
    .summary = "pin the build that was measured last",
    .usage = "[FLAG...]",
    .about =
        (const char *const[]){
            "Keeps a copy of the build, with which each later scan is compared. It refuses a build that has",
            "changed since it was measured, a --quick probe, one that is known to render differently from the",
            "original, and without --force a build that seems broken.", NULL},
    .examples = (const char *const[]){"reprise baseline", NULL},
    .flags = (const FlagId[]){AIM_FLAGS, FLAG_PIN_ANYWAY, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_baseline,
};

const Command verdict_command = {
    .name = "verdict",
    .summary = "list the leads that are open, clear, unknown or pending",
    .usage = "[FLAG...]",
    .about =
        (const char *const[]){
            "Gathers the checks of the last timing, coverage and profile, and those of the module graph. A",
            "result for another build, or for other conditions, is stale. It says done only if every check is",
            "clear, and parity is PENDING until this build has been compared with the original. It loads nothing.",
            NULL},
    .examples = (const char *const[]){"reprise verdict", "reprise verdict --json", NULL},
    .flags = (const FlagId[]){AIM_FLAGS, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_verdict,
};
