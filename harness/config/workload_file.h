/* The file that --workload names; see docs/workloads.md. */
#pragma once

#include "browser/workload/workload.h"

/* `path` is a file, or "scroll" or NULL for the built-in workload. An error gives the file, the step and the cause. */
Workload *workload_read(const char *path, GError **error);
