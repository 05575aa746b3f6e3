/* The requests that differ between two builds, over all rounds. What chance could have done is left out. */
#pragma once

#include "harness/why/series.h"

/* Medians over the loads that have the request. */
typedef struct {
    const RunRequest *request; /* from one of them; NULL if the build does not make it */
    double bytes, start_ms, end_ms;
    bool before_lcp; /* it started before the LCP in most of them */
    bool is_lcp;     /* it is the LCP's image in most of them */
} RequestSide;

typedef struct {
    char *name;
    RequestSide sides[SIDE_COUNT];
    double growth_bytes;   /* its size if it was added, and less that if removed; 0 if not shown to differ */
    double shift_ms;       /* the mean over the pairs; 0 if not shown to differ */
    bool shift_is_of_end;  /* and not of its start */
    double resized_end_ms; /* how the end of a file of another size moved; 0 if not shown to differ */
    bool is_lcp;           /* in either build */
} RequestChange;

/* RequestChange, the most important first. The caller owns the array, which owns the names and points into the
 * variants. Without `with_times`, nothing is called delayed or earlier. `same_gate` is set to whether the gates of the
 * two builds are mostly one request. */
GArray *request_changes_find(const Variant *base, const Variant *candidate, bool with_times, bool *same_gate);

/* "added", "removed", "grown", "shrunk" or NULL; and "delayed", "earlier" or NULL. */
const char *request_change_in_size(const RequestChange *change);
const char *request_change_in_time(const RequestChange *change);

/* In either build. */
bool request_change_is_before_lcp(const RequestChange *change);

/* The candidate's, or the base's if it was removed. */
const RunRequest *request_change_face(const RequestChange *change);
