#include "harness/cli/command.h"

const Command pack_command = {
    .name = "pack",
    .summary = "put an archive into one file, to hand it over",
    .usage = "--archive ARCHIVE [--out FILE.tar.zst] [--with-build]",
    .about = (const char *const[]){NULL},
    .examples = (const char *const[]){NULL},
    .flags =
        (const FlagId[]){FLAG_ARCHIVE, FLAG_PACK_OUT, FLAG_WITH_BUILD, FLAG_BUILD, FLAG_JSON, FLAG_HELP, FLAG_NONE},
};
