/* A source map by ECMA-426, plain or indexed. Lines and columns count from 0, and columns in UTF-16 code units. What
 * the standard lets a reader refuse is refused. Time and memory grow with the mappings; the sources' contents are
 * passed over. A SourceMap owns all that it points to, and keeps nothing of the text. */
#pragma once

#include "base/error.h"
#include "base/json.h"
#include "base/outline.h"

#include <stdint.h>

enum {
    MAP_MAX_BYTES = 512 * 1000 * 1000,
    MAP_MAX_SEGMENTS = 30 * 1000 * 1000,
    MAP_MAX_ITEMS = 5 * 1000 * 1000, /* sources, and names, of all sections together */
    MAP_NONE = -1,
};

typedef struct {
    int32_t line, column; /* in the generated text */
    int32_t source;       /* in SourceMap.sources; MAP_NONE if the text from here on has no origin */
    int32_t original_line, original_column;
    int32_t name; /* in SourceMap.names, or MAP_NONE */
} Segment;

typedef struct {
    char *url;       /* as written, after the sourceRoot; NULL if the map has null */
    bool is_ignored; /* it is on the ignoreList */

    uint32_t content_start, content_length; /* its item of sourcesContent, in the text that was parsed */
} MapSource;

typedef struct {
    GArray *sources;  /* MapSource */
    GPtrArray *names; /* char * */
    GArray *segments; /* Segment, by generated position */
    char *debug_id;   /* in lower case; NULL if it has none */
} SourceMap;

/* The error is the cause alone, such as "sources[2] is not a string": the caller knows the file. */
SourceMap *map_parse(const char *text, size_t length, GError **error);
void map_free(SourceMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceMap, map_free)

/* A JSON string as bundlers write them, with its quotes; NULL if it is anything else. The caller owns the result. */
json_t *map_read_string(Span value);

/* The last segment of that line which starts at or before that column; NULL if there is none. */
const Segment *map_find(const SourceMap *map, int32_t line, int32_t column);
