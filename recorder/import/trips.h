/* A HAR's entries as the Load that a browser would have observed. Its clock counts from the visit's first request. */
#pragma once

#include "browser/load.h"
#include "recorder/import/visit.h"

/* An entry, and what became of it. */
typedef struct {
    const HarEntry *entry;
    const LoadRequest *request; /* NULL for a WebSocket */
    char *host;
    double wire_bytes; /* what came down the link for it; NAN if that is not known */
    HostGroup *group;  /* set by the fit; NULL past the limit of groups */
} Trip;

/* It owns all but the entries. */
typedef struct {
    Load *load;
    HarDialect dialect;
    GArray *list;         /* Trip, in the visit's order */
    GPtrArray *pauses;    /* the GArrays that server times point to */
    guint doubtful_waits; /* long server times that may have been a wait behind a download */
} Trips;

Trips *trips_new(const Har *har, const Visit *visit);
void trips_free(Trips *trips);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trips, trips_free)

static inline Trip *trip_at(const Trips *trips, guint index)
{
    return &g_array_index(trips->list, Trip, index);
}

/* Whether a server answered it, after a wait that is known. */
bool trip_is_timed(const Trip *trip);

/* Whether its protocol carries many requests at once on one connection. */
bool trip_is_multiplexed(const Trip *trip);
