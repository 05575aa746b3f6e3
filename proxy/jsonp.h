/* A JSONP reply calls the function that its request named. */
#pragma once

#include <glib.h>

/* A new reference: to a copy of `reply` that calls `asked` where it called `recorded`. Neither is empty. It moves
 * the reply's `pauses` (Pause) to their places in the copy. */
GBytes *jsonp_rename(GBytes *reply, const char *recorded, const char *asked, GArray *pauses);
