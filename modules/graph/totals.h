/* Bytes summed by name, for the lists of an answer. Private to this folder. */
#pragma once

#include "base/json.h"

#include <stdint.h>

typedef struct Totals Totals;

Totals *totals_new(void);
void totals_free(Totals *totals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Totals, totals_free)

typedef struct {
    char *name;
    uint64_t before_bytes, after_bytes;
    guint module; /* for the caller; G_MAXUINT at first */
} Row;

/* Added if it is new. `totals` owns it. */
Row *totals_row(Totals *totals, const char *name);

/* The rows (Row *) that changed, the largest change first. The caller owns the array alone. */
GPtrArray *totals_changes(const Totals *totals);
