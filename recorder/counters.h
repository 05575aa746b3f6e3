/* Finds the body fields that number a client's calls where no envelope shows it, as in {"op": "A", "seq": 1}. They are
 * the same in every load, and yet others in a build that asks in another order. */
#pragma once

#include "recorder/capture.h"

/* Makes a field volatile if its name allows it and, at one endpoint, it starts low and rises with every call, across
 * several operations. */
void counters_learn(Archive *archive, const Load *load);
