/* URLs as browsers send them: percent-encoding is left as it is. */
#pragma once

#include <glib.h>

/* NULL unless `url` is an absolute http or https URL with a host. A default port reads as -1. */
GUri *url_parse(const char *url);

/* `reference` made absolute, whatever its scheme; NULL if that cannot be done. `base` may be NULL. The caller frees it.
 */
char *url_resolve(const char *base, const char *reference);

/* "https://host" or "https://host:port"; NULL if url_parse refuses. The caller frees it. */
char *url_origin(const char *url);

/* The host without the port; NULL if url_parse refuses. The caller frees it. */
char *url_host(const char *url);

/* Any text given as a URL, without what may be a credential: user info, all from a ';' in the path on, query and
 * fragment. The caller frees it. */
char *url_for_message(const char *url);
