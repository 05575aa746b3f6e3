/* Where the work on a target stands, from its state alone. */
#pragma once

#include "harness/lab/target.h"

/* What the target is: `dist`, `app`, `archive`, `page`, `entry`, `features`, `conditions` and `stateFolder`. The caller
 * owns it. */
json_t *status_of_target(const Target *target);

/* The same, with `last`, `baseline`, `original` and `next`. It fails only on a file that is damaged, or of a later
 * version. */
json_t *status_gather(const Target *target, GError **error);
