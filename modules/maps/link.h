/* How a script or style sheet names its source map: in comments that no code follows. */
#pragma once

#include "base/outline.h"
#include "modules/maps/chunk.h"

/* Parts of the text; empty where it has no such comment. */
typedef struct {
    Span url, debug_id;
    const char *code_end; /* where the first of those comments starts, or the text ends */
} MapLink;

MapLink map_link_find(Span text, ChunkKind kind);

bool map_link_is_inline(Span url);

/* What a data: URL holds. The caller owns the result. */
GBytes *map_link_decode(Span url, GError **error);
