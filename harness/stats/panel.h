/* From the differences in many figures, none of which may regress, to one word. */
#pragma once

#include "harness/stats/effect.h"

typedef struct {
    const FigureChange *changes;
    guint count;
    guint figures; /* all that decide the comparison, of which `changes` may be a part */
    Looks looks;
} Panel;

Verdict panel_verdict(Panel panel);

/* Whether more pairs are not worth taking: there is a verdict, and no interval leaves room for another. */
bool panel_is_known(Panel panel);

/* How many pairs in all would give a verdict, if the means and deviations stayed; 0 if that is over LOOKS_LAST. */
guint panel_pairs_needed(Panel panel);
