/* Whether a page that is being captured still waits for the network. No I/O: DevTools events and the time go in.
 *
 * A file holds the page until it ends. So that a page which never stops talking can be captured, the rest hold it only
 * for so long:
 *
 *   a fetch or XHR with no answer    TRAFFIC_PATIENCE_MS
 *   one that has been answered       TRAFFIC_PAUSE_MS after its last data, as its body may never be read or never end
 *   a socket or an event stream      the same after its last message, for TRAFFIC_REPEATS_MS in all
 *   a call like one that has ended   not at all, once there has been nothing new for TRAFFIC_REPEATS_MS
 *   media                            until it is answered
 *   a meta refresh                   until it is due, if that is within TRAFFIC_PATIENCE_MS */
#pragma once

#include "browser/devtools.h"

enum { TRAFFIC_PAUSE_MS = 500, TRAFFIC_REPEATS_MS = 2000, TRAFFIC_PATIENCE_MS = 5000 };

typedef struct Traffic Traffic;

/* `main_frame` must outlive it. */
Traffic *traffic_new(const char *main_frame);
void traffic_free(Traffic *traffic);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Traffic, traffic_free)

void traffic_note_event(Traffic *traffic, const DevtoolsEvent *event, double now_ms);

/* A scroll is something new: a feed's next page looks like a round of a poll. */
void traffic_note_scroll(Traffic *traffic, double now_ms);

/* The URL of a request that holds the page, valid until the next event; or NULL. */
const char *traffic_holder(const Traffic *traffic, double now_ms);

/* When a request last began or ended, and when one last did that was not a repeat. */
double traffic_active_ms(const Traffic *traffic);
double traffic_news_ms(const Traffic *traffic);
