/* A bundler for the demo app alone; module.h has what it can read. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum { DEMO_MAX_MODULES = 100, DEMO_MAX_BUILD_BYTES = 16 * 1000 * 1000 };

/* Replaces the folder `dist` of `app` with a page, hashed chunks, their source maps and a manifest like Vite's, and
 * writes meta.json beside it, like esbuild's. A fault in the sources leaves the last build as it is. Returns
 * {entry, entryBytes, totalBytes, chunks: [{file, bytes, isEntry, modules}]}, which the caller owns. */
json_t *demo_build(const char *app, GError **error);
