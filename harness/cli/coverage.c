#include "harness/coverage/coverage.h"

#include "harness/cli/aim.h"
#include "harness/cli/command.h"
#include "harness/cli/outlet.h"
#include "harness/cli/output.h"
#include "harness/report/next.h"

static bool show(const Arguments *arguments, const json_t *result, GError **error)
{
    if (arguments_has(arguments, FLAG_JSON))
        return output_json(result, error);
    g_autoptr(Text) text = output_new_text();
    coverage_print(text, result, (size_t)arguments_number(arguments, FLAG_TOP, COVERAGE_TOP));
    next_to_text(text, json_object_get(result, "next"));
    return output_text(text, error);
}

static Status run_coverage(const Arguments *arguments, GError **error)
{
    g_autoptr(Outlet) outlet = outlet_new(arguments, error);
    g_autoptr(Target) target = outlet ? aim_target(arguments, error) : NULL;
    Cut cut;
    if (!target || !aim_cut(arguments, target, &cut, error))
        return STATUS_ERROR;
    g_autoptr(Stage) stage = target_stage(target, error);
    g_autoptr(json_t) result = stage ? coverage_run(target, stage, cut, error) : NULL;
    if (!result || !target_check_unchanged(target, error))
        return STATUS_ERROR;
    json_object_set_new(result, "next", json_pack("{ss}", "verdict", "reprise verdict"));
    bool is_shown = target_save(target, COVERAGE_FILE, result, error) && show(arguments, result, error);
    return outlet_write_report(outlet, result, NULL) && is_shown ? STATUS_DONE : STATUS_ERROR;
}

const Command coverage_command = {
    .name = "coverage",
    .summary = "find the code and styles that are loaded before the paint and not used",
    .usage = "[--app DIR | --dist DIST] [FLAG...]",
    .about =
        (const char *const[]){
            "Loads the build once, and counts the bytes of each source module that ran by the FCP, by the LCP and by",
            "the end, through each chunk's source map. Its leads spare all that the LCP needs, unless --cut is given.",
            NULL},
    .examples = (const char *const[]){"reprise coverage --dist dist",
                                      "reprise coverage --dist dist --archive shop.site --top 30", NULL},
    .flags = (const FlagId[]){AIM_FLAGS, FLAG_FEATURES, FLAG_CUT, FLAG_TOP, AIM_LOAD_FLAGS, FLAG_REPORT, FLAG_JSON,
                              FLAG_HELP, FLAG_NONE},
    .run = run_coverage,
};
