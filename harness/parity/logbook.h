/* What the checks of a target have found, and what people have decided. Whoever changes it holds the target's lock.
 *
 *   parity/history.json    strategy, recovering, and `checks`, oldest first: n, at, label, commit, digest, basis, scope
 *                          (null unless it had every page), timed (it judged timed loads too), outdated (later ones
 *                          put it in doubt), state, and pages with their state, reasons, unjudged and signature
 *   parity/approvals.json  `approvals`: page, viewport, signature, original (its digest), reason, at
 *   parity/snapshots/N/    the pictures of check N, while it is among the latest
 */
#pragma once

#include "harness/lab/target.h"

enum { LOGBOOK_MAX_CHECKS = 200, LOGBOOK_MAX_SNAPSHOTS = 20, LOGBOOK_MAX_SNAPSHOT_MB = 200 };

#define STRATEGY_EACH_TWEAK "each-tweak"
#define STRATEGY_ON_DEMAND "on-demand"

/* It owns both lists. */
typedef struct {
    json_t *checks, *approvals;
    bool is_recovering, checks_each_tweak;
} Logbook;

void logbook_clear(Logbook *logbook);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Logbook, logbook_clear)

/* `logbook` starts as zeros. It fails only on a file that is damaged, or of a later version. */
bool logbook_read(const Target *target, Logbook *logbook, GError **error);
bool logbook_save(const Target *target, const Logbook *logbook, GError **error);

/* Gives `report` its `n`, appends what is kept of it, and copies its pictures. It does not save. */
bool logbook_add(const Target *target, Logbook *logbook, json_t *report, GError **error);

/* The folder of that check's pictures; NULL if it has none, or no longer. The caller frees it. */
char *logbook_snapshot(const Target *target, const json_t *check);

/* `original` is the digest of the build that `page` differs from. */
void logbook_approve(Logbook *logbook, const char *original, const json_t *page, const char *reason);

/* If just the difference that `page` has was approved, it gets `approved` and is clear; or UNKNOWN, if a part of it
 * could not be judged. */
void logbook_apply_approval(const Logbook *logbook, const char *original, json_t *page);
