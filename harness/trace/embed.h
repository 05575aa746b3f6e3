/* Puts a build's scripts and source maps into a trace's metadata, in DevTools' own form, so that the file names its
 * functions after the build has changed, and on another machine. */
#pragma once

#include "harness/lab/catalog.h"
#include "modules/trace/trace.h"

enum { EMBED_MAX_BYTES = 100 * 1000 * 1000 };

/* The URLs (char *) of the scripts that were sampled, sorted. The caller owns the array, which owns them. */
GPtrArray *embed_list_scripts(const Trace *trace);

/* Sets `sourceMaps` and `resources`. A map that cannot go in adds a line to the array `warnings`. */
void embed_maps(json_t *metadata, Catalog *catalog, const GPtrArray *urls, json_t *warnings);
