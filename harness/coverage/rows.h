/* A load's scripts as rows of bytes: by chunk, and by source within each. Rows owns its arrays and its inline chunks;
 * the rest is the catalog's. */
#pragma once

#include "browser/coverage.h"
#include "harness/coverage/coverage.h"

typedef enum { AT_PAINT, AT_LCP, AT_SETTLE, AT_LEAD, MOMENT_COUNT } Moment;

typedef struct {
    uint64_t total_bytes;
    uint64_t run_bytes[MOMENT_COUNT];
    uint64_t cold_bytes; /* not run at AT_LEAD; 0 for what is deferred */
} Sizes;

/* Against AT_LEAD. */
typedef enum { RAN_BEFORE, FETCHED_BEFORE, DEFERRED } Timing;

/* A chunk, and each file of the load that was it: two URLs may lead to one. */
typedef struct {
    const Chunk *chunk;
    char *name; /* fit to be given out */
    Match match;
    bool is_own; /* not a third party's */
    bool is_inline;
    GPtrArray *files; /* const CoverageFile * */

    /* Of a script: */
    Timing timing;
    Sizes sizes;
} Loaded;

typedef struct {
    const Loaded *loaded;
    const SourceFile *source; /* NULL for what is unmapped */
    Sizes sizes;
} ModuleRow;

typedef struct {
    double moments_ms[MOMENT_COUNT];
    GPtrArray *scripts, *sheets; /* Loaded * */
    GPtrArray *rows;             /* ModuleRow *, of own scripts, largest first */
    GPtrArray *unread;           /* char *: the files whose text is not known, or is not what Chrome saw */
    bool lacks_own;              /* one of them is the build's */

    guint inline_scripts, inline_sheets;
    GPtrArray *inline_chunks;
    Sources *inline_sources;
} Rows;

/* The moment of the leads. */
Cut rows_lead_cut(Cut cut);

/* The arguments must outlive it. */
Rows *rows_new(const Study *study, const Coverage *coverage, const Load *load);
void rows_free(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)

/* The byte of `chunk` at one of Chrome's offsets in `file`. */
uint32_t rows_byte_at(const Chunk *chunk, const CoverageFile *file, uint32_t offset_units);

/* A path of the build as it is, and a URL without what may be private. The caller frees it. */
char *rows_name_for_reader(const Study *study, const char *name);

/* Whether the paint shared the link with its download. */
bool rows_came_before(const Rows *rows, const Loaded *loaded);

/* Why its sources are not known; NULL if its map was used. */
const char *rows_why_no_map(const Loaded *loaded);

void sizes_add(Sizes *sum, const Sizes *more);

/* Adds the sizes' members to `object`, and returns it. */
json_t *sizes_to_json(json_t *object, const Sizes *sizes);

/* New objects. */
json_t *rows_chunk_json(const Loaded *loaded);
json_t *rows_row_json(const ModuleRow *row);
