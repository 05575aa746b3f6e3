/* What moved between a build and the base: the parts of the LCP, the requests, and both in a few sentences. The
 * sentences say what was measured, and never what caused it. */
#pragma once

#include "harness/pairing/trial.h"
#include "harness/why/lcp_parts.h"
#include "harness/why/requests.h"

typedef struct {
    Difference parts[LCP_PART_COUNT];
    GArray *requests;     /* RequestChange; owned */
    GPtrArray *sentences; /* char *; owned */
} Why;

/* `trial` is concluded, and must outlive the result. */
Why *why_find(const Trial *trial, const Variant *candidate);
void why_free(Why *why);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Why, why_free)
