/* A script or style sheet, cut into runs of bytes by the source that they came from. The runs tile the file as it is on
 * disk, whatever has become of its map: without a usable one there is a single run, of no source.
 *
 * A browser counts in UTF-16 code units of the decoded text, which has no byte order mark and has U+FFFD for invalid
 * UTF-8. The functions below turn its positions into bytes. A Chunk owns all that it points to, but for each
 * SourceFile. */
#pragma once

#include "modules/maps/map.h"
#include "modules/maps/source.h"

enum { CHUNK_MAX_BYTES = 1 << 30, CHUNK_UNMAPPED = -1 };

typedef enum { CHUNK_SCRIPT, CHUNK_STYLE } ChunkKind;

typedef enum {
    MAP_USED,
    MAP_ABSENT,      /* it names none, and none lies beside it */
    MAP_MISSING,     /* it names one that cannot be read */
    MAP_INVALID,     /* by ECMA-426 */
    MAP_OTHER_BUILD, /* valid, but not for this text */
} MapState;

/* "used", "absent", "missing", "invalid", "other-build" */
const char *map_state_key(MapState state);

typedef struct {
    uint32_t start, end; /* bytes; end is past the last */
    int32_t source;      /* in Chunk.sources, or CHUNK_UNMAPPED */
} ChunkRun;

typedef struct {
    const SourceFile *source;
    uint32_t size_bytes; /* in this chunk; never 0 */
} ChunkSource;

/* Where the code from a byte on was written. */
typedef struct {
    const SourceFile *source; /* NULL if the map says that it has none */
    const char *name;         /* what the word at that byte was called; or NULL */
    uint32_t byte;
    int32_t line, column; /* from 0 */
    int32_t map_source;   /* private */
} ChunkOrigin;

typedef struct Positions Positions;
typedef struct Contents Contents;

typedef struct {
    char *name; /* its path within the build, or its URL */
    ChunkKind kind;
    GBytes *text;
    uint32_t size_bytes;
    uint32_t size_units; /* the length that a browser gives for it */
    char *debug_id;      /* from its comment, else its map; NULL if none */

    MapState map_state;
    char *map_problem; /* one printable line, with cause and cure but not the chunk's name; NULL with MAP_USED */

    GArray *sources; /* ChunkSource, each file once */
    GArray *runs;    /* ChunkRun, in order; neighbours differ in source; none if the file is empty */
    uint32_t unmapped_bytes;
    uint32_t inline_map_bytes; /* the part of unmapped_bytes that is a map in a data: URL */

    /* private */
    Positions *positions;
    GArray *origins;
    GPtrArray *origin_names;
    Contents *contents;
} Chunk;

/* Where maps come from. `read` gets the URL of a map as the chunk has it, most often relative, or NULL for the file
 * NAME.map beside the chunk. It returns the bytes and sets *path to where they lie in the build, and the chunk frees
 * both; or it returns NULL, with the cause as the error. */
typedef struct {
    GBytes *(*read)(void *data, const char *chunk_name, const char *url, char **path, GError **error);
    void *data;
} MapReader;

/* Never fails; `text` has at most CHUNK_MAX_BYTES, and gets another reference. With no `reader`, only an inline map is
 * found. `sources` must outlive the chunk. */
Chunk *chunk_new(const char *name, ChunkKind kind, GBytes *text, const MapReader *reader, Sources *sources);
void chunk_free(Chunk *chunk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chunk, chunk_free)

/* The byte at an offset of coverage, in constant time or nearly. 0 gives 0, so a byte order mark goes with the first
 * character; size_units and more give size_bytes. */
uint32_t chunk_byte_at_offset(const Chunk *chunk, uint32_t offset_units);

/* The byte at a line and column of a profile, both from 0; size_bytes if the text has no such place. */
uint32_t chunk_byte_at(const Chunk *chunk, uint32_t line, uint32_t column_units);

/* The index in Chunk.sources for a byte, or CHUNK_UNMAPPED. */
int32_t chunk_source_at(const Chunk *chunk, uint32_t byte);

/* The first origin from `start` up to `end`, in bytes; NULL if there is none. A chunk has them only after
 * sources_keep_origins. */
const ChunkOrigin *chunk_origin_in(const Chunk *chunk, uint32_t start, uint32_t end);

/* For an origin with a source: its place in that source's text, which is set as `whole` and owned by the chunk. NULL if
 * the map does not hold the text. */
const char *chunk_original_at(const Chunk *chunk, const ChunkOrigin *origin, Span *whole);

/* Adds the bytes from `start` to `end` to `totals`, which has an item for each of Chunk.sources and a last one for what
 * is unmapped. */
void chunk_count(const Chunk *chunk, uint32_t start, uint32_t end, uint64_t *totals);
