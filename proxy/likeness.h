/* What does not decide whether two requests match, and yet makes one recorded request likelier than another. The caller
 * frees every result. */
#pragma once

#include "archives/request.h"

/* Equal if the values of each repeated name stand in one order, in the query and among the body's `hashed` fields. NULL
 * if no name repeats. */
char *likeness_order(const Archive *archive, const RequestParts *parts, const GPtrArray *hashed);

/* The clock of a replay starts where the recording's did, so a time recurs by chance and says nothing of which call is
 * meant. This is `parts`, which must outlive it, with 0 for each Unix time in its values. */
RequestParts *likeness_without_times(const RequestParts *parts);

/* Whether one of `fields` (BodyField, with their `hashed` forms) that need not be equal holds a Unix time. */
bool likeness_has_loose_time(const Archive *archive, const char *endpoint, const GArray *fields,
                             const GPtrArray *hashed);
