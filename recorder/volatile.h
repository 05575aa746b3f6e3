/* Tells the query parameters that change from load to load (a time, a nonce) from those that say what is asked for. */
#pragma once

#include "recorder/capture.h"

/* Adds the volatile parameters of `loads` (Load *) to the archive. A parameter is volatile if, between two loads, at
 * least half of its values for an endpoint gave way to others. So neither a load that got further down a list, nor one
 * random pick among many fixed ids, makes an id volatile. */
void volatile_learn(Archive *archive, const GPtrArray *loads);
