/* The leads of an analysis, as its JSON holds them: `checks: [{id, state, summary, next}]`. */
#pragma once

#include "base/json.h"
#include "harness/report/text.h"

/* UNKNOWN is for a question that could not be answered. It is never a guess at one of the others. PENDING is
 * for one that is asked once, at the end. */
typedef enum { CHECK_OPEN, CHECK_CLEAR, CHECK_UNKNOWN, CHECK_PENDING, CHECK_STATE_COUNT } CheckState;

/* "OPEN", "clear", "UNKNOWN" or "PENDING". */
const char *check_state_name(CheckState state);

/* Appends to the `checks` of `result`, which it makes if need be. `id` is like "cold-bytes". `next` is what to run or
 * do about it, or NULL. The format gives the summary: one line, with its figures. */
void check_add(json_t *result, const char *id, CheckState state, const char *next, const char *format, ...)
    G_GNUC_PRINTF(5, 6);

/* The state of one item of `checks`; UNKNOWN if it names none that this version has. */
CheckState check_state(const json_t *check);

/* The `checks` of `result`, one to a line, each that is not clear with its next step below it. */
void check_print(Text *text, const json_t *result);
