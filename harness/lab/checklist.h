/* The verdict: the checks of every analysis of a target, in one list. It decides no lead itself. */
#pragma once

#include "harness/lab/target.h"

/* `state` ("done", "open", "unknown" or "pending"), `done`, the counts, `checks`, each with its `signal`, `notices`,
 * `next`, and either `instruction` or `blindSpots`. The caller owns it. It fails only on a file that is damaged, or of
 * a later version. A scan gives `failures`, from the name of each signal that it could not take to the cause, and then
 * such a file of coverage or a profile is only one more of these. Others give NULL. */
json_t *checklist_gather(const Target *target, const json_t *failures, GError **error);

/* Below are its parts. This adds to the checks of `list` those of one signal's `result`, or a single UNKNOWN if that is
 * NULL, is `stale` or has none. `cure` is the command that takes the signal. */
void checklist_add(json_t *list, const char *signal, const json_t *result, const char *stale, const char *cure);

/* Adds the rest, from its checks. */
void checklist_conclude(json_t *list);
