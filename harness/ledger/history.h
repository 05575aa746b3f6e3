/* Results in the ledger, as docs/history.md describes them. A line holds numbers, names and hashes, and none of a
 * result's warnings, requests or commands. */
#pragma once

#include "harness/ledger/provenance.h"

/* `result` is what `command` prints with --json. An error is only the cause. */
bool history_append(const char *command, const Provenance *provenance, const json_t *result, GError **error);

/* Each text may be NULL, and then rules nothing out. */
typedef struct {
    const char *label;   /* part of it */
    const char *subject; /* part of the archive's path, of the target's, or of the page's URL */
    const char *commit;  /* its start */
    const char *verdict; /* of any comparison or calibration */
    size_t most;
} HistoryQuery;

/* As ledger_read. */
json_t *history_read(const HistoryQuery *query, guint *unread, GError **error);
