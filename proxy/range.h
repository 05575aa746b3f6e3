/* Byte ranges, as in RFC 9110. */
#pragma once

#include "proxy/site.h"

#define RANGE_UNKNOWN UINT64_MAX

/* Bytes `first` to `last` of `total`, which may be RANGE_UNKNOWN. */
typedef struct {
    uint64_t first, last, total;
} Range;

typedef enum {
    RANGE_WHOLE,  /* no range, several, another unit or a malformed one: a server may ignore these */
    RANGE_CLOSED, /* first-last, or a suffix */
    RANGE_OPEN,   /* first- */
    RANGE_BEYOND, /* none of it exists */
} RangeKind;

/* What `request` asks of `total` bytes. With RANGE_WHOLE, `range` is all of them. */
RangeKind range_asked(const SiteRequest *request, uint64_t total, Range *range);

/* Reads a content-range header, which may be NULL. False unless it gives bytes that can exist. */
bool range_given(const char *content_range, Range *range);

/* Makes `response` the 206 whose body is `part`. Its pauses count from the first byte of the whole. */
void range_send(SiteResponse *response, Range range, GBytes *part);

/* Makes `response` a 416. */
void range_refuse(SiteResponse *response, uint64_t total);

/* Cuts a plain, complete 200 down to what `request` asks. Leaves any other response as it is. */
void range_apply(SiteResponse *response, const SiteRequest *request);
