/* Chunk discovery: the scripts and style sheets that arrived before a paint, but were asked for only after another
 * script had arrived. They are leads, not predicted gains. docs/discovery.md has the rules and the JSON. */
#pragma once

#include "archives/archive.h"
#include "harness/report/text.h"

/* `chunkDiscovery`, with `checks`, for `runs` (Run *, timed loads) of the build in the folder `dist`, which is mounted
 * as `archive` says. `dist` is NULL if the build is not at hand. It never fails: what cannot be told is UNKNOWN, with
 * the cure. The caller owns the result. */
json_t *discovery_run(const char *dist, const Archive *archive, const GPtrArray *runs, double rtt_ms);

/* The same for the timing runs of a recording, with the build that it carries or names. */
json_t *discovery_of_archive(const Archive *archive);

/* `lateChunksBeforeLcp`: the short form of such a result. The caller owns it. */
json_t *discovery_summary(const json_t *discovery);

/* A paragraph on the LCP's late chunks. `name` is that of the build, or NULL. */
void discovery_text(Text *text, const json_t *discovery, const char *name);
