/* Tells the query parameters and body fields that change from load to load (a time, a nonce) from those that say what
 * is asked for. */
#pragma once

#include "recorder/capture.h"

/* Adds the volatile parameters and fields of `loads` (Load *) to the archive. One is volatile if, between two loads, at
 * least half of its values for an endpoint gave way to others. So neither a load that got further down a list, nor one
 * random pick among many fixed ids, makes an id volatile. Fields are learned for each operation apart, and what names
 * an operation is never volatile. A value that every load gave in the same calls is added as an exception, and still
 * counts. A field that numbers the calls is volatile although every load counts alike. */
void volatile_learn(Archive *archive, const GPtrArray *loads);

/* The same for bare URLs: for each load, a GPtrArray of char *. */
void volatile_learn_urls(Archive *archive, const GPtrArray *urls_by_load);
