/* From flags to the builds that are loaded, and what they are loaded on: a recording, or without --archive a blank
 * one, which is not throttled unless a flag describes a link.
 *
 *   venue_read -> venue_open -> stage_load_options, stage_load (stage.h)
 */
#pragma once

#include "harness/cli/settings.h"
#include "harness/replay/stage.h"

#define VENUE_FLAGS                                                                                                \
    FLAG_DISTS, FLAG_ARCHIVE, FLAG_PAGE, FLAG_WINDOW, FLAG_CPU, FLAG_STORAGE, FLAG_COOKIE, FLAG_STORAGE_STATE,     \
        FLAG_MOUNT, FLAG_IGNORE_PARAM, FLAG_STUB, FLAG_DOCUMENT, FLAG_SEED, FLAG_SETTLE, FLAG_TIMEOUT, LINK_FLAGS, \
        FLAG_NO_THROTTLE, FLAG_ECT, FLAG_CHROME, FLAG_CHROME_ARG

/* It borrows from the arguments, and owns the rest. */
typedef struct {
    GArray *dists;         /* NamedDist, at least one: without --dist, the build that the archive carries */
    Archive *archive;      /* with the size of --viewport */
    ReplayOptions options; /* with the default rule */
    GArray *stubs;
    LinkTrace *trace;
    SiteState *state;
} Venue;

/* Neither starts a browser. The second requires --archive. */
Venue *venue_read(const Arguments *arguments, GError **error);
Venue *venue_read_for_replay(const Arguments *arguments, GError **error);
void venue_free(Venue *venue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Venue, venue_free)

/* A stage with the dists in their order. Close it before the venue is freed. */
Stage *venue_open(const Venue *venue, GError **error);

/* arguments_repeat, with no credential in a stub's URL. */
char *venue_repeat(const Venue *venue, const Arguments *arguments, const FlagId *skipped);
