/* Whether a build did the work that was asked, and that the first build did. One that skips it looks fast. */
#pragma once

#include "harness/interact/outcome.h"

/* What a load of that build skipped, or how it fell short of the first build in every pair; else NULL. The second takes
 * `least_pairs`. The caller frees it. */
char *work_rejection(const Interaction *interaction, guint build, guint least_pairs);

/* Below, the builds must be summarised. */

/* Adds the concerns that a build has by itself. */
void work_doubt_alone(const Interaction *interaction, Variant *variant);

/* Adds those that it has beside the first. Returns whether it may owe a gain to a broken page. */
bool work_doubt(const Interaction *interaction, Variant *candidate);

/* Adds one for a gain that a lost handler would show too. */
void work_doubt_gains(const Interaction *interaction, Variant *candidate, const Outcome *outcome);
