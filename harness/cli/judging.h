/* From --runs, --max-time, --threshold and --budget to a Rule. */
#pragma once

#include "harness/cli/arguments.h"
#include "harness/pairing/rule.h"

/* `runs` is the command's --runs. A build that is alone has no answer to wait for, so it gets `lone_rounds`. */
bool judging_read(const Arguments *arguments, FlagId runs, guint builds, guint lone_rounds, Rule *rule, GError **error);
