/* A page that was given a real cookie or stored value sends it where the recording has a placeholder. */
#pragma once

#include "proxy/site_request.h"

/* Copies them. */
Aliases *aliases_new(const Alias *given, size_t count);
void aliases_free(Aliases *aliases);

/* A copy of `request` with the placeholders in its path and body, to be freed with site_request_free; NULL if it has
 * none of the values. The copy owns all that it points to. */
SiteRequest *aliases_mask(const Aliases *aliases, const SiteRequest *request);

/* A copy of `bytes` with the placeholders; NULL if it has none of the values. */
GBytes *aliases_mask_bytes(const Aliases *aliases, GBytes *bytes);
