/* What `replay` and `serve` add to a recording for one run. Nothing is written back. */
#pragma once

#include "archives/archive.h"
#include "harness/cli/arguments.h"

/* Opens --archive, with --mount and --ignore-param added to it. Only the first reads the timing runs. */
Archive *amend_open_with_runs(const Arguments *arguments, GError **error);
Archive *amend_open_archive(const Arguments *arguments, GError **error);

/* Refuses the flags that need a recording, where there is none. */
bool amend_check_none(const Arguments *arguments, GError **error);
