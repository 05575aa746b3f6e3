/* The scripts that we put into a page, to watch and to drive it, are in none of its sums. */
#pragma once

#include "modules/trace/intake.h"
#include "modules/trace/profiles.h"

/* Sets `is_probe` in each slice of script in which events and samples show ours at work, and none of the page's. What
 * ours force, such as a layout, stays the page's. The slices are in order, and `profile` may be NULL. */
void probes_mark(const Intake *intake, Track *track, const Profile *profile);
