/* Which recorded entry answers a request. Among the entries with its request_key, the first rule that has any wins:
 *
 *   1. the same body, byte for byte (or no body, like the request)
 *   2. the same body once normalised
 *   3. a body that the recorder could not see            } never for a body that names an operation,
 *   4. the endpoint's only body, whatever it was         } unless the URL names it too
 *
 * Of the entries of that rule, those whose volatile values are equal too answer, or else all; in recorded order, and
 * the last repeats.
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
