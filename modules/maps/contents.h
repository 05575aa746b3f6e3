/* The sources' own texts, as a map holds them. Each is decoded when it is first asked for. For chunk.c alone. */
#pragma once

#include "base/outline.h"
#include "modules/maps/chunk.h"

/* `text` is what `map` was parsed from. It keeps what it needs of both. */
Contents *contents_new(const SourceMap *map, GBytes *text);
void contents_free(Contents *contents);

/* As chunk_original_at. */
const char *contents_at(Contents *contents, const ChunkOrigin *origin, Span *whole);
