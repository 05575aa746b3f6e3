/* When a trial's result is looked at, and how much each look may risk being wrong.
 *
 * One who looks often and stops when pleased is misled more often than one who looks once. So repeated looks share the
 * risk between them: each takes a wider interval, and all of them hold together as often as a single one would. It
 * then does not matter what ended the sampling. No interval allows for a rare kind of load that no pair has met.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Fewer pairs too often miss one hump of a page whose loads have two. */
enum { LOOKS_FIRST = 6, LOOKS_LAST = 100 };

typedef struct {
    bool repeated;
    guint comparisons; /* in the trial; they share the risk of a false change */
} Looks;

/* With repeated looks, whether there is one after this many pairs. */
bool looks_is_due(guint pairs);

/* For the 95% interval that is reported. */
double looks_interval_risk(Looks looks, guint pairs);

/* For the wider one that has to exclude 0. Over both paints, noise alone does so in under 1% of trials. */
double looks_change_risk(Looks looks, guint pairs);
