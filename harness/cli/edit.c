#include "harness/cli/command.h"

const Command edit_command = {
    .name = "edit",
    .summary = "drop hosts or entries from an archive, or redact it",
    .usage = "--archive ARCHIVE [--drop-host HOST] [--redact REGEX] [FLAG...]",
    .about = (const char *const[]){NULL},
    .examples = (const char *const[]){NULL},
    .flags = (const FlagId[]){FLAG_ARCHIVE, FLAG_EDIT_OUT, FLAG_DROP, FLAG_DROP_HOST, FLAG_DROP_ENTRY, FLAG_REDACT,
                              FLAG_DRY_RUN, FLAG_JSON, FLAG_HELP, FLAG_NONE},
};
