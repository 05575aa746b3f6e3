/* The "mappings" member of a source map: groups of base64 VLQs. For map.c alone. */
#pragma once

#include "base/outline.h"
#include "modules/maps/map.h"

/* Where one plain map lies in the whole. Its sources and names are the last of the SourceMap's. */
typedef struct {
    int32_t line, column;
    guint first_source, first_name;
} Origin;

/* Appends to map->segments, in order of generated position. */
bool mappings_decode(SourceMap *map, Span text, const Origin *origin, GError **error);
