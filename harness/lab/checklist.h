/* The verdict: the checks of every analysis of a target, in one list. It decides no lead itself. */
#pragma once

#include "harness/lab/target.h"

/* `state` ("done", "open" or "unknown"), `done`, the counts, `checks`, each with its `signal`, `next`, and either
 * `instruction` or `blindSpots`. `failures` maps the name of a signal that could not be taken just now to the cause; it
 * may be NULL. It fails only on a file that is damaged, or of a later version. The caller owns it. */
json_t *checklist_gather(const Target *target, const json_t *failures, GError **error);

/* Below are its parts. This adds to the checks of `list` those of one signal's `result`, or a single UNKNOWN if that is
 * NULL, is `stale` or has none. `cure` is the command that takes the signal. */
void checklist_add(json_t *list, const char *signal, const json_t *result, const char *stale, const char *cure);

/* Adds the rest, from its checks. */
void checklist_conclude(json_t *list);
