/* LoadOptions.block: requests that are not to be sent. The page's own document always is.
 *
 * Chrome's block list costs nothing, but lets frames' documents through. Interception stops those, but slows every
 * request by a millisecond or two. So timed loads do without it until a frame matches; that load is invalid, and the
 * browser intercepts from then on. */
#pragma once

#include "browser/tab.h"

/* Adds to `commands`, an object of method and params, those that make a page, frame or worker block. */
void block_add_commands(const Tab *tab, json_t *commands);

/* Whether documents are to be intercepted; and whether the one of an event's `params` is a frame's to be blocked. */
bool block_holds_frames(const Tab *tab);
bool block_matches_frame(const Tab *tab, const json_t *params);

void block_note_event(Tab *tab, const DevtoolsEvent *event);
