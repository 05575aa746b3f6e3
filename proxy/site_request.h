/* What several parts of the server do with a request. */
#pragma once

#include "proxy/site.h"

/* With its query. The caller frees it. */
char *site_request_url(const SiteRequest *request);

/* A copy that owns all that it points to, its body's bytes too. */
SiteRequest *site_request_copy(const SiteRequest *request);
void site_request_free(void *copy);
