/* The steps that scroll, and whether the page went where they sent it. This is the other end of scrolling.js. */
#pragma once

#include "browser/workload/probe.h"
#include "browser/workload/workload.h"

/* Where a scroller stands, in pixels. */
typedef struct {
    char name[128];
    double offset, range, height;
    double moves; /* a running count of its scroll events */
    bool snaps;
} Stand;

/* Of one phase. The client fills in what is above `scrolled_px`. */
typedef struct {
    Probe *probe;
    bool height_may_change;

    double scrolled_px;
    Stand stand;          /* the last that was seen; its height is 0 before the first */
    bool is_held;         /* no other input has come since, so the page has no reason to leave it */
    bool follows_input;   /* which may have set the page scrolling */
    double first_height;  /* while `is_held` */
    const char *scroller; /* Step.scroller, while `is_held` */
} Scrolling;

/* Plays a STEP_SCROLL, STEP_REVERSE or STEP_JUMP. */
bool scrolling_play(Scrolling *scrolling, const Step *step, GError **error);

/* Checks that the page has stayed where the last such step left it. Call it before other input, which may move the
 * page or change its height, and when the phase is over. */
bool scrolling_release(Scrolling *scrolling, GError **error);

/* After keys such as End and PageDown: waits until what they scroll has arrived, and counts the distance. */
bool scrolling_follow_keys(Scrolling *scrolling, GError **error);

/* PhaseReading.filled_percent; NAN if no step has scrolled. */
bool scrolling_read_fill(const Scrolling *scrolling, double *percent, GError **error);
