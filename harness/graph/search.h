/* Where bundlers leave a graph, and how to have one written. */
#pragma once

#include <glib.h>

/* The paths (char *) of the files with a usual name in the dist, beside it, and in `app`, which may be NULL. */
GPtrArray *search_graphs(const char *dist, const char *app);

/* One line: what to add for the bundler that seems in use. The caller frees it. */
char *search_advice(const char *dist, const char *app);
