/* What `replay` and `serve` add to a recording for one run. Nothing is written back. */
#pragma once

#include "archives/archive.h"
#include "harness/cli/arguments.h"

/* Opens --archive, with --mount and --ignore-param added to it. Only the first reads the timing runs. */
Archive *amend_open_with_runs(const Arguments *arguments, GError **error);
Archive *amend_open_archive(const Arguments *arguments, GError **error);
