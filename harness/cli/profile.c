#include "harness/profile/profile.h"

#include "harness/cli/aim.h"
#include "harness/cli/command.h"
#include "harness/cli/output.h"
#include "harness/lab/check.h"
#include "harness/report/next.h"

enum { ROWS = 15 };

static bool show(const Arguments *arguments, const json_t *profile, GError **error)
{
    if (arguments_has(arguments, FLAG_JSON))
        return output_json(profile, error);
    g_autoptr(Text) text = output_new_text();
    profile_print(text, profile, (size_t)arguments_number(arguments, FLAG_TOP, ROWS));
    text_break(text);
    check_print(text, profile);
    text_break(text);
    text_line(text, TONE_FAINT, "For DevTools' Performance panel: %s", json_text_at(profile, "cpuprofile"));
    next_to_text(text, json_object_get(profile, "next"));
    return output_text(text, error);
}

static Status run_profile(const Arguments *arguments, GError **error)
{
    g_autoptr(Target) target = aim_target(arguments, error);
    Cut cut;
    if (!target || !aim_cut(arguments, target, &cut, error))
        return STATUS_ERROR;
    g_autoptr(Stage) stage = target_stage(target, error);
    g_autoptr(json_t) profile = stage ? profile_run(target, stage, cut, error) : NULL;
    if (!profile || !target_check_unchanged(target, error))
        return STATUS_ERROR;
    g_autoptr(GString) view = g_string_new("reprise view");
    command_add(view, json_text_at(profile, "cpuprofile"));
    command_add(view, "--dist");
    command_add(view, target->dist);
    json_object_set_new(profile, "next",
                        json_pack("{ss so}", "verdict", "reprise verdict", "view", json_from_text(view->str)));
    return target_save(target, PROFILE_FILE, profile, error) && show(arguments, profile, error) ? STATUS_DONE
                                                                                                : STATUS_ERROR;
}

const Command profile_command = {
    .name = "profile",
    .summary = "find the source modules that take the CPU before the paint",
    .usage = "[--app DIR | --dist DIST] [FLAG...]",
    .about =
        (const char *const[]){
            "Samples one load up to the paint, and gives the time to source modules through each chunk's source map.",
            "The engine's time, and time that no source can be named for, are kept apart.", NULL},
    .examples = (const char *const[]){"reprise profile --dist dist", "reprise profile --cut lcp --top 40", NULL},
    .flags = (const FlagId[]){AIM_FLAGS, FLAG_CUT, FLAG_TOP, AIM_LOAD_FLAGS, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_profile,
};
