/* When a load is over. No I/O: DevTools events and the time go in, a verdict comes out.
 *
 * A page has settled when its load event has fired, it has painted, no request holds it, and it has been quiet for
 * settle_ms. So that a page which never rests still ends, each kind of activity counts only for so long:
 *
 *   a request that is silent              SETTLE_PATIENCE_MS after its last sign of life, or the last progress
 *   a busy main thread                    SETTLE_PATIENCE_MS after the last progress
 *   repeated requests, pushed messages    SETTLE_REPEATS_MS after the last progress
 *   new requests, streams of unknown size SETTLE_STABLE_MS after the load event and the last LCP
 *   a document that does not end          the same, after which the page does without its load event
 *   a socket or an event stream           SETTLE_PATIENCE_MS while it awaits its first message, or an answer;
 *                                         else SETTLE_LISTEN_MS after its last message, within SETTLE_REPEATS_MS
 *   media                                 until it is answered
 *   beacons                               only as they are sent
 *
 * Progress is the load event, a new LCP, or the answer to a request or message that is not a repeat. A page that has
 * not painted, or not asked for the gate, is given up after SETTLE_PATIENCE_MS of quiet. */
#pragma once

#include "browser/devtools.h"

enum { SETTLE_LISTEN_MS = 3000, SETTLE_REPEATS_MS = 5000, SETTLE_PATIENCE_MS = 10000, SETTLE_STABLE_MS = 30000 };

typedef struct Settle Settle;

/* `main_frame` and `gate`, which may be NULL, must outlive it. */
Settle *settle_new(const char *main_frame, double settle_ms, const char *gate);
void settle_free(Settle *settle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settle, settle_free)

void settle_note_event(Settle *settle, const DevtoolsEvent *event, double now_ms);
void settle_note_lcp(Settle *settle, double now_ms);
void settle_disregard_lcp(Settle *settle); /* what was painted so far does not count */
void settle_note_busy(Settle *settle, double from_ms, double to_ms);

bool settle_is_done(const Settle *settle, double now_ms);
bool settle_awaits_gate(const Settle *settle);

/* What the page is still waiting for, with the cure. The caller frees it. */
char *settle_explain(const Settle *settle, double now_ms);
