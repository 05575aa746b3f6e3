/* A page that breaks often paints sooner. This tells a broken candidate from a quick one. */
#pragma once

#include "harness/replay/variant.h"

/* The signs that `candidate` did not show the page that `base` did; NULL if there are too few. Both must be
 * summarised. The caller frees it. */
char *breakage_reason(const Archive *archive, const Variant *base, const Variant *candidate);
