/* Which source a piece of a chunk belongs to: an index in Chunk.sources, CHUNK_UNMAPPED or SEVERAL_SOURCES. */
#pragma once

#include "modules/maps/chunk.h"

enum { SEVERAL_SOURCES = -2 };

int32_t owner_of_line(const Chunk *chunk, uint32_t line);

/* For the function whose parameters begin at byte `start`. */
int32_t owner_of_function(const Chunk *chunk, uint32_t start);
