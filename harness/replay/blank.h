/* What stands in for a recording where a dist is loaded alone: no entries, but a URL and the dist's mounts. */
#pragma once

#include "archives/archive.h"

#define BLANK_ORIGIN "https://app.test"

/* `page` is an HTML file of the dist or a route, with any query, below the base path or with it; NULL for the top.
 * The base path, and a CDN's address, are those at which that HTML asks for the dist's files. */
Archive *blank_archive(const char *folder, const char *page, GError **error);
