/* A page that breaks often paints sooner. This tells a broken candidate from a quick one. Both variants must be
 * summarised. The caller frees each result. */
#pragma once

#include "harness/pairing/variant.h"

/* Where the two ended; NULL if it was the same place. */
char *breakage_other_ending(const Variant *base, const Variant *candidate);

/* The signs that `candidate` did not show the page that `base` did; NULL if there are too few. */
char *breakage_reason(const Variant *base, const Variant *candidate);
