/* One check of a target: it freezes the original if there is none, compares, and keeps what it found.
 *
 *   parity/report.json   the last result
 *   parity/pages/PAGE/   the last pictures of each page
 *   parity/against/      those of the last comparison with another folder
 */
#pragma once

#include "harness/parity/run.h"
#include "harness/parity/standing.h"

/* It borrows all that it points to, and each may be NULL. */
typedef struct {
    Scope scope;
    const char *const *only; /* the values of --only */
    const char *label;
    const char *against;    /* a build's folder in place of the original: nothing is frozen, pinned or noted then */
    const json_t *timed[2]; /* as in ParityJob */
    bool is_first;          /* this command has just frozen the original */
} Inspection;

/* Refuses what it can before a page is loaded, and changes nothing. Only a new mask starts Chrome. `will_run`: it is
 * not only to be pinned. */
bool inspection_check(const ParityStanding *standing, const Inspection *inspection, bool will_run, GError **error);

/* A result as in run.h, with `frozen`, `timed`, `against`, `label` and, unless it is against a folder, `n`, `at`,
 * `commit`, `digest` and `partial`. A page whose difference was approved has `approved`. The caller owns the result,
 * and holds the target's lock. */
json_t *inspection_run(ParityStanding *standing, const Inspection *inspection, GError **error);

/* Pins the scope without a check. */
bool inspection_pin(ParityStanding *standing, const Inspection *inspection, GError **error);
