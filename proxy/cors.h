/* Preflights, and the headers that let a page read an answer that no real server gave. */
#pragma once

#include "proxy/site.h"

typedef struct Preflights Preflights;

/* `archive` may be NULL, and must outlive the result. */
Preflights *preflights_new(const Archive *archive);
void preflights_free(Preflights *preflights);

bool cors_is_preflight(const SiteRequest *request);

/* Sets all of `response` to one that allows what `request` asks, as slowly as that origin would. */
void preflights_synthesise(const Preflights *preflights, const SiteRequest *request, SiteResponse *response);

/* Makes a recorded `response` allow what `request` asks, where the recording shows that the real server would, or
 * where the call will be a miss. */
void preflights_widen(const Preflights *preflights, const SiteRequest *request, SiteResponse *response);

/* Lets the page that made `request` read `response`, with credentials. */
void cors_allow(SiteResponse *response, const SiteRequest *request);
