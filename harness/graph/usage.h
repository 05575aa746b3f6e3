/* What coverage says of a graph's modules. */
#pragma once

#include "base/json.h"
#include "modules/graph/startup.h"

/* Sets run_bytes of each module that `coverage`, a coverage.json or NULL, knows by its name or its package. */
void usage_apply(Startup *startup, const json_t *coverage);
