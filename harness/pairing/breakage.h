/* A page that breaks often paints sooner. This tells a broken build from a quick one. Both variants must be
 * summarised. The caller frees each result. */
#pragma once

#include "harness/pairing/variant.h"

/* Where the two ended; NULL if it was the same place. */
char *breakage_other_ending(const Variant *base, const Variant *candidate);

/* A request that failed before the LCP in `variant`, and never in `other`, with its fate; NULL if there is none. */
char *breakage_new_failure(const Variant *other, const Variant *variant);

/* The signs, but for its ending, that `variant` did not show the page that `other` did; NULL if there are too few. */
char *breakage_reason(const Variant *other, const Variant *variant);
