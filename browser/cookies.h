/* Cookies as DevTools writes them: its Cookie, which it also takes back as a CookieParam. No I/O. */
#pragma once

#include "base/error.h"
#include "base/state.h"
#include "browser/message.h"

/* The caller owns the result. */
json_t *cookie_to_json(const Cookie *cookie);
void cookie_add_to_state(SiteState *state, const json_t *cookie);

/* The host of `url` as a cookie's domain spells it; "" if it has none. The caller frees it. */
char *cookie_host(const char *url);

/* Whether a cookie's `domain`, with or without its leading dot, sends it to `host`. */
bool cookie_domain_covers(const char *domain, const char *host);

/* Whether a page on `host` is in the partition of the top-level `site`, such as "https://example.com". */
bool cookie_partition_covers(const char *site, const char *host);

/* Equal for two cookies of which one replaces the other. The caller frees it. */
char *cookie_identity(const json_t *cookie);

/* The array `cookies` as an object by identity. The caller owns it. */
json_t *cookies_by_identity(const json_t *cookies);

/* The cookies, by identity, that make "NAME=VALUE" hold for `url` in a jar that has `present`, also by identity. One of
 * that name keeps its attributes and takes the value, as a second one beside it would send the site both. */
json_t *cookies_for_option(const char *text, const char *url, json_t *present, GError **error);

/* The same for the cookies of `state`. `url` may be NULL. */
json_t *cookies_for_state(const SiteState *state, const char *url, json_t *present);

/* A null under the identity of each cookie for `host` that the jar `after` has and `before` lacks. None if such a
 * cookie has also gone, as the site may have moved a login to a new name. The caller owns it. */
json_t *cookies_created(json_t *before, json_t *after, const char *host);
