/* The objects of a HAR, without the bodies. The caller owns each result. */
#pragma once

#include "archives/export/schedule.h"

/* Unix time at which the navigation started. */
double members_origin_ms(const Archive *archive);

/* Without `entries`. */
json_t *members_of_log(const Archive *archive);

/* Without `response`. */
json_t *members_of_entry(const Archive *archive, const Slot *slot);

/* Without `content`. */
json_t *members_of_response(const Slot *slot);

/* Without `text` and `encoding`. */
json_t *members_of_content(const Slot *slot);
