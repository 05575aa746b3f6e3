/* A page that breaks often paints sooner. The guard says whether the last variant of a concluded trial is whole: by
 * itself, and beside the first if there are two. */
#pragma once

#include "base/json.h"
#include "harness/pairing/trial.h"

/* `guard`, as docs/lab.md describes it, with `passed` and `failures`. `features` end with NULL. The caller owns it. */
json_t *guard_judge(const Trial *trial, const char *const *features);

/* The first of its failures, which `guard` owns; NULL if it passed. */
const char *guard_failure(const json_t *guard);
