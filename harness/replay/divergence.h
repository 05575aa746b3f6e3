/* Where a replay first parts from the field, and what explains it.
 *
 *   start --connect--> sent --wait--> first byte --download--> end
 *     ^ CPU              ^ network      ^ server or network      ^ network
 *
 * Requests are matched by request_key and occurrence, and each moment is a median over a side's runs. The earliest
 * moment that differs by more than the margin is put down to the phase that added most of the difference. A start that
 * is late because an earlier response was leads on to that response.
 */
#pragma once

#include "archives/archive.h"

typedef enum {
    CAUSE_UNKNOWN,
    CAUSE_NETWORK,
    CAUSE_SERVER,
    CAUSE_CPU,
    CAUSE_ONLY_IN_FIELD,
    CAUSE_ONLY_IN_REPLAY,
} Cause;

typedef struct {
    Cause cause;
    const RunRequest *request;  /* in a run of either side; NULL if there is none to name */
    const char *phase;          /* "start", "connect", "wait", "download" or "paint"; NULL if the cause is unknown */
    double field_ms, replay_ms; /* when a start or paint was, or how long another phase took */
    char *summary;              /* one sentence, owned */
} Divergence;

/* Compares archive->runs with `runs` (Run *). Both must outlive the result. NULL if the archive has no runs. */
Divergence *divergence_find(const Archive *archive, const GPtrArray *runs, double margin_ms);
void divergence_free(Divergence *divergence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Divergence, divergence_free)

/* "unknown", "network", "server", "cpu", "only-in-field" or "only-in-replay". */
const char *cause_name(Cause cause);
