/* The ledger: a file in the state folder with one JSON object on each line, oldest first. Every line has a `version`, a
 * `kind` and the time `at` which it was written. Programs may append to it side by side. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum { LEDGER_VERSION = 1, LEDGER_MAX_LINE_BYTES = 32 * 1000 * 1000, LEDGER_MAX_LINE_VALUES = 2 * 1000 * 1000 };

/* The caller frees it. */
char *ledger_path(void);

/* Appends a line with the members of `facts`. An error is only the cause. */
bool ledger_append(const char *kind, json_t *facts, GError **error);

typedef struct {
    const char *kind;
    size_t most;
    bool (*keeps)(const json_t *line, const void *data);
    const void *data;
    const char *const *clues; /* NULL-terminated. A line whose text lacks one is passed over unparsed. */
} LedgerSearch;

/* The last `most` lines of that kind that `keeps` accepts, oldest first, as a list that the caller owns. `unread`
 * counts the lines parsed that are damaged, or of a later version. No ledger is an empty one. */
json_t *ledger_read(const LedgerSearch *search, guint *unread, GError **error);
