/* One GET, made as a page's script would make it, and observed as a load that has no document and no paint. */
#pragma once

#include "browser/load.h"

typedef struct {
    const char *origin;    /* of the empty stand-in document that makes it */
    bool with_credentials; /* also to another origin */
} Call;

/* Fetches options->url. Heeds cookies, state, headers, timeout_ms, bodies and wire. The headers cause a
 * preflight where a page's would, and are empty after a redirect to another origin. A fetch that fails is no error: see
 * its request. */
Load *load_call(Browser *browser, const LoadOptions *options, const Call *call, GError **error);
