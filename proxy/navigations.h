/* Which requests begin a new load, for a server whose clients we do not drive.
 *
 *   GET /  -> 302    GET /login -> 200, a script moves on    GET /  -> the page    ...    GET /about
 *   `-- begins one   `------------- on the way to the page: the same load -----'          `-- begins one
 *
 * A browser says that it navigates, except over plain HTTP. Any other client navigates by asking for the page. */
#pragma once

#include "proxy/asked.h"

typedef struct Navigations Navigations;

/* `archive` must outlive them. */
Navigations *navigations_new(const Archive *archive);
void navigations_free(Navigations *navigations);

/* For each request, before and after it is answered. The first says whether it begins a load. */
bool navigations_begin(Navigations *navigations, const SiteRequest *request, Prompt prompt);
void navigations_end(Navigations *navigations, const SiteResponse *response);
