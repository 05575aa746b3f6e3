/* The field's and the replay's waterfalls, laid side by side: one Track for each request, however often it ran. */
#pragma once

#include "archives/archive.h"

typedef enum { SIDE_FIELD, SIDE_REPLAY, SIDE_COUNT } Side;
typedef enum { MOMENT_START, MOMENT_SENT, MOMENT_FIRST_BYTE, MOMENT_END, MOMENT_COUNT } Moment;

/* Times are medians over the runs that made the request, and NAN on a side that never did. */
typedef struct {
    const RunRequest *request; /* one of those matched */
    bool usual[SIDE_COUNT];    /* most of the side's runs made it */
    double at_ms[SIDE_COUNT][MOMENT_COUNT];
    double server_ms[SIDE_COUNT]; /* what the server took in the field; what a replay applies */
} Track;

/* Tracks (Track) of archive->runs and `runs` (Run *), matched by request_key and occurrence. The caller owns the
 * array, which borrows from the runs. */
GArray *timeline_align(const Archive *archive, const GPtrArray *runs);
