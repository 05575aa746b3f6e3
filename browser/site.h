/* Cookies for a whole site. Where a site ends (example.co.uk, me.github.io) is Chrome's to say, as it has the list. */
#pragma once

#include "browser/load.h"

/* A copy of options->state, which the caller owns, in which each of options->cookies is set for all hosts of the site
 * of options->url. A __Host- cookie, and any on a host that is in no site, is not: a load sets it for the host alone.
 */
SiteState *site_widen_cookies(Browser *browser, const LoadOptions *options, GError **error);
