/* Whether the LCPs of two builds time the same thing: the same element and, but for its host, hash and format, the
 * same image. */
#pragma once

#include "harness/pairing/variant.h"

/* A sentence on the pairs in which they do not, and in `pairs` their number; NULL if there are none. The caller frees
 * it. */
char *element_change(const Variant *base, const Variant *candidate, guint *pairs);
