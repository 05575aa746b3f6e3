/* The requests of two builds, each followed through the rounds and matched with its like in the other build. */
#pragma once

#include "harness/pairing/variant.h"

/* Headers alone make a transfer differ by up to this, with the order of the requests on a connection. */
enum { SERIES_HEADER_BYTES = 1000 };

typedef struct {
    guint round; /* an index into the variant's samples */
    const RunRequest *request;
} Sighting;

/* One request of one build. The second request for a URL in a load belongs to another series than the first. */
typedef struct Series {
    GArray *sightings;      /* Sighting, by round; at least one */
    const RunRequest *face; /* the one in the median load, or else the first */
    bool is_steady;         /* it is in nine loads of ten */
    double bytes;           /* the median */
    struct Series *match;   /* in the other build, or NULL */
} Series;

enum { SIDE_BASE, SIDE_CANDIDATE, SIDE_COUNT };

/* Sets each of `series` to an array that the caller owns, and that owns its Series, in the order in which they were
 * first seen. They point into `variants`. */
void series_match(const Variant *const variants[SIDE_COUNT], GPtrArray *series[SIDE_COUNT]);
