/* What a trace covers: the load, or phases of a workload that follow each other. */
#pragma once

#include "base/error.h"
#include "browser/workload/workload.h"

typedef struct {
    const Workload *workload; /* borrowed; NULL for the load */
    guint first, last;
} Stretch;

/* The phase of that name; for "load", unless a phase is called so, the load. With no `phase`, it runs from the first
 * measured phase to the last. With no `workload`, it is the load. */
bool stretch_choose(const Workload *workload, const char *phase, Stretch *stretch, GError **error);

/* Its phases with "+" between; NULL for the load. The caller frees it. */
char *stretch_name(Stretch stretch);
