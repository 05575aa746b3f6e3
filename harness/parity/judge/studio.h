/* Takes the renders of one page, and owns them. They hold no real credential but in their pictures. */
#pragma once

#include "harness/parity/judge/page.h"
#include "harness/parity/judge/render.h"

typedef struct {
    Stage *stage;
    const PageTask *task;
    Renders renders[2]; /* by PAGE_ORIGINAL and PAGE_CURRENT */
    guint failures[2];  /* loads that crashed, hung or could not be opened */
    guint loads;
    bool keeps_day; /* the clock moves by less than an hour, since the page goes elsewhere a day later */

    GPtrArray *captures;
    GHashTable *images; /* by their PNG */
} Studio;

Studio studio_open(Stage *stage, const PageTask *task);
void studio_clear(Studio *studio);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Studio, studio_clear)

/* Adds that dist's next render, each under another clock and other random numbers. It tries twice before it fails with
 * ERROR_INVALID_LOAD. */
bool studio_take(Studio *studio, guint dist, GError **error);
