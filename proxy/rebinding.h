/* A page in the user's ordinary browser can point a name of its own at 127.0.0.1, and then read whatever this port
 * answers for that name. It cannot use TLS or the proxy, and cannot hide the port or that it is a browser. */
#pragma once

#include "proxy/site.h"

/* Whether a request over plain HTTP may be such a page's. A browser that was given our flags names the site's port,
 * not `own_port`. */
bool rebinding_is_possible(const SiteRequest *request, int own_port);
