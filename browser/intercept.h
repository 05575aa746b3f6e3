/* Requests that Chrome holds until we answer. A target has one list of what to hold, so all reasons meet here: to add
 * LoadOptions.headers, to block a frame, and to stand in for a page.
 *
 * Chrome's own extra headers would go to every host and cause preflights. A held request has passed the CORS checks,
 * and each hop of a redirect is held anew, without what was added to the last. Each hold costs a millisecond or two. */
#pragma once

#include "browser/tab.h"

/* Chrome connects to a URL's host as soon as a navigation starts, even one that we answer; a load would then find its
 * connection open. It does not for a redirect, so a tab that stands in is redirected to the URL that follows this. */
#define INTERCEPT_DETOUR "https://bg.invalid/?"

bool intercept_check_headers(const char *const *headers, GError **error);

/* Adds to `commands`, an object of method and params, what makes a page or frame hold the requests that it must. */
void intercept_add_commands(const Tab *tab, json_t *commands);

/* Starts or stops answering each of the tab's requests with an empty document. */
bool intercept_stand_in(Tab *tab, bool stands_in, GError **error);

void intercept_note_event(Tab *tab, const DevtoolsEvent *event);
