/* Takes what a workload typed into password fields out of its traffic. No I/O.
 *
 * Each play gets another random text in a password's place. So the parameter or field that carried it is found to be
 * volatile, and matches the real password that a replay types. */
#pragma once

#include "browser/load.h"

/* Overwrites each of `passwords` (char *) in the requests, responses and sockets of `play`, and its beginnings in what
 * was sent. One that `before`, the load, already had in a response is a common word: it goes only where it was sent as
 * a whole value. */
void passwords_mask(const GPtrArray *passwords, const Load *before, Load *play);
