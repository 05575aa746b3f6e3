#include "harness/cli/command.h"

const Command export_command = {
    .name = "export",
    .summary = "write an archive as a HAR",
    .usage = "--archive ARCHIVE --out FILE.har",
    .about = (const char *const[]){NULL},
    .examples = (const char *const[]){NULL},
    .flags = (const FlagId[]){FLAG_ARCHIVE, FLAG_HAR_OUT, FLAG_JSON, FLAG_HELP, FLAG_NONE},
};
