/* Changes to one response that leave the shared Reply as it is. Each copies its arguments, and site_response_clear
 * frees the copies. */
#pragma once

#include "proxy/codec.h"
#include "proxy/site.h"

/* The first value of a header; NULL if there is none. */
const char *response_header(const SiteResponse *response, const char *name);

/* Leaves `value` as the header's only one; with NULL, none. `name` is static. */
void amend_header(SiteResponse *response, const char *name, const char *value);

/* Replaces the body, which was plain, and its length. It is encoded at once, and flushed at the response's pauses. */
void amend_body(SiteResponse *response, GBytes *plain, Encoding encoding);

/* Takes `data`, and frees it with the response. At most once for a response. */
void amend_keep(SiteResponse *response, void *data, GDestroyNotify release);
