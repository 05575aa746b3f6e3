/* A target's baseline: a copy of one build, with its graph, and the numbers that it was pinned with.
 *
 *   baseline.json      names the folder below. To write it is to pin
 *   baseline-XXXXXXXX/ build/, and the graph if the build had one
 */
#pragma once

#include "archives/staging.h"
#include "harness/lab/target.h"

#define BASELINE_FILE "baseline.json"
#define BASELINE_BUILD "build"

/* It owns all that it points to. Without a baseline, all is NULL. */
typedef struct {
    json_t *json;
    char *folder, *build;
    const char *digest;
    char *incomparable; /* how the conditions have changed since; NULL if they have not */
} Baseline;

void baseline_clear(Baseline *baseline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Baseline, baseline_clear)

/* `baseline` starts as zeros. It fails only on a file that is damaged, or of a later version. */
bool baseline_read(const Target *target, Baseline *baseline, GError **error);

/* That the copy is still the build that was pinned. */
bool baseline_check_copy(const Baseline *baseline, GError **error);

/* A folder in the target's own, to be renamed into place, whose BASELINE_BUILD is a copy of the dist. It fails, with
 * `cure`, if that copy is not the build with `digest`. */
Staging *baseline_copy(const Target *target, const char *digest, const char *cure, GError **error);

/* Pins the build of `measured`, a runtime-metrics.json of this target, or fails and leaves the old baseline as it was.
 * It fails if the dist is no longer that build. The caller holds the target's lock. */
bool baseline_pin(const Target *target, const json_t *measured, GError **error);
