#include "harness/cli/command.h"

const Command import_command = {
    .name = "import",
    .summary = "make an archive of a HAR",
    .usage = "FILE.har [--out DIR] [FLAG...]",
    .about = (const char *const[]){NULL},
    .examples = (const char *const[]){NULL},
    .flags = (const FlagId[]){FLAG_HAR, FLAG_OUT, FLAG_HAR_PAGE, FLAG_BUILD, FLAG_MOUNT, FLAG_IGNORE_PARAM, FLAG_JSON,
                              FLAG_HELP, FLAG_NONE},
};
