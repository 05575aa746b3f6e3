/* The bytes that each module really ships. Rollup and webpack give lengths from before minifying, and code shrinks
 * unevenly, so only a source map makes them exact. */
#pragma once

#include "modules/graph/graph.h"
#include "modules/maps/chunk.h"

/* Sets size_bytes and is_estimate of each part. `chunk` is the output's file in the dist, or NULL. What its map does
 * not account for is shared out by weight, as an estimate. Together the parts are no larger than the file. */
void sizes_measure(const Graph *graph, Output *output, const Chunk *chunk);
