#include "harness/cli/command.h"
#include "harness/cli/describe.h"

static Status run_inspect(const Arguments *arguments, GError **error)
{
    if (!arguments_require(arguments, FLAG_ARCHIVE, error))
        return STATUS_ERROR;
    g_autoptr(Archive) archive = archive_open(arguments_text(arguments, FLAG_ARCHIVE), error);
    return archive && describe_archive(arguments, archive, NULL, NULL, error) ? STATUS_DONE : STATUS_ERROR;
}

const Command inspect_command = {
    .name = "inspect",
    .summary = "check an archive and show what it holds",
    .usage = "--archive ARCHIVE [--json]",
    .about =
        (const char *const[]){
            "Shows an archive's gaps, warnings, age and field medians, and each value of the fitted network",
            "with its evidence.", NULL},
    .examples = (const char *const[]){"reprise inspect --archive /tmp/example", NULL},
    .flags = (const FlagId[]){FLAG_ARCHIVE, FLAG_JSON, FLAG_HELP, FLAG_NONE},
    .run = run_inspect,
};
