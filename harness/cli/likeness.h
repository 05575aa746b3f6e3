/* `replay --parity`: whether each later build renders the first one's pages. */
#pragma once

#include "harness/cli/command.h"
#include "harness/sweep/sweep.h"

#define LIKENESS_FLAGS FLAG_PARITY, FLAG_PAGES, FLAG_MASK, FLAG_VIEWPORT

enum { LIKENESS_FOLDERS_KEPT = 10 };

/* Refuses, before anything is measured, what likeness_add could not do. Only to check a --mask does it start Chrome. */
bool likeness_check(const Arguments *arguments, const Sweep *sweep, GError **error);

/* With --parity, compares the builds once, and gives each cell of the concluded sweep the `parities` and their
 * concerns. The times stand whatever becomes of it: only Ctrl-C makes it fail, and any other failure is an UNKNOWN
 * result with `error`. */
bool likeness_add(const Arguments *arguments, const Sweep *sweep, GError **error);

/* What --exit-code makes of the worst parity. `*has_error` says whether one could not be run. */
Status likeness_judge(const Replay *replay, bool *has_error);
