/* The original's LCP element, as timed loads saw it. */
#pragma once

#include "harness/parity/anchor.h"

/* Keeps the loads of the original in its manifest, unless that has some in the target's conditions. `variant` is of the
 * build with `digest`; any other than the original, or a probe, is passed over. */
bool lcp_note(const Target *target, Anchor *anchor, const Variant *variant, const char *digest, GError **error);

/* Those loads, as parity_timed gave them; NULL if it has none in these conditions. The anchor owns them. */
const json_t *lcp_of_original(const Target *target, const Anchor *anchor);

/* `same` (null if it is not known), `element`, `original`, `summary` and `loads`. The caller owns it. */
json_t *lcp_compare(const Target *target, const Anchor *anchor, const Variant *variant);
