/* Lays a source map over a chunk's text. For chunk.c alone. */
#pragma once

#include "modules/maps/chunk.h"

/* Fills in the runs and sources of a chunk that has none; from byte `code_end` on, all is unmapped. `map` may be NULL.
 * False, with the chunk as it was and the cause as the error, if the map is plainly for another text. */
bool runs_cut(Chunk *chunk, uint32_t code_end, const SourceMap *map, const char *map_path, Sources *sources,
              GError **error);
