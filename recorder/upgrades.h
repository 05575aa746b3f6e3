/* A Chrome that knows a host's HSTS rule, or that tries HTTPS first, turns an http:// URL into https:// with no
 * request. The Chrome of a replay knows no host and upgrades nothing, so the archive is made not to need it. */
#pragma once

#include "recorder/capture.h"

/* Gives the https:// form to the archive's URL and to its redirects' targets, where `load` shows that Chrome did. Any
 * other URL that it upgraded gets a redirect entry, and a note of its cost. Call it once the entries are there. */
void upgrades_apply(Archive *archive, const Load *load);
