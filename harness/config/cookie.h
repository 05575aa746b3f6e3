/* A cookie as Playwright writes and takes it, which is also how a config gives one. */
#pragma once

#include "base/state.h"
#include "harness/config/strict.h"

/* Chrome's own limit, for the name and value together. */
enum { COOKIE_MAX_BYTES = 4096 };

/* Appends it to `state`, and says whether it has expired. One with neither a domain nor a URL is for `usual_host`; if
 * that is NULL, it is an error. */
bool cookie_read(json_t *json, const Spot *spot, const char *usual_host, SiteState *state, bool *expired,
                 GError **error);
