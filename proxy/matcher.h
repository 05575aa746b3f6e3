/* Which recorded entry answers a request. Three steps narrow the entries down:
 *
 *   URL     those with its request_key; failing that, those that differ only in a JSONP callback
 *   body    those of the first rule in match_rules.h that has any
 *   order   those that are alike in the ways of likeness.h, or else all; in recorded order, and the last repeats
 *
 * A recorded failure repeats only if no later step or rule has the answer to its retry.
 */
#pragma once

#include "proxy/site.h"

typedef struct Matcher Matcher;

/* `archive` must outlive it. */
Matcher *matcher_new(const Archive *archive);
void matcher_free(Matcher *matcher);

/* Starts call order again. */
void matcher_rewind(Matcher *matcher);

/* False for a miss; else `index` is the entry's place in the archive. A HEAD that was not recorded gets the entry
 * that a GET would, and does not use it up. */
bool matcher_match(Matcher *matcher, const SiteRequest *request, guint *index);

/* Whether `request`, which `entry` answers, asks for another JSONP callback than the recorded one. Both names are then
 * plain paths such as `app.done[3]`, safe to write into a script, and the caller frees them. */
bool matcher_callback(const Archive *archive, const Entry *entry, const SiteRequest *request, char **recorded,
                      char **asked);
