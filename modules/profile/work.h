/* Whose work the samples of a profile were: a source's, the engine's, or a script's that no source can be named for.
 *
 * A frame without a URL counts for the nearest caller with one, and is the engine's if there is none. A function counts
 * for its source. Code that runs many modules in one frame, as a chunk's top level and a bundler's wrappers do, is
 * split by its sampled lines. The rows add up to `total_us`. A Work owns its rows, and borrows from the tree and the
 * chunks. */
#pragma once

#include "modules/maps/chunk.h"
#include "modules/profile/tree.h"

typedef enum {
    WORK_SOURCE,
    WORK_ENGINE,
    /* Unattributed: */
    WORK_TOP_LEVEL, /* on a line that holds several sources */
    WORK_UNMAPPED,  /* at a place of which the map says nothing */
    WORK_NO_MAP,    /* in a script without a usable map */
    WORK_INLINE,
    WORK_EXTERNAL,
} WorkKind;

/* "source", "engine", "top-level", "unmapped", "no-map", "inline", "external" */
const char *work_kind_key(WorkKind kind);

/* What stands behind a frame's URL. */
typedef struct {
    const char *name;
    const Chunk *chunk; /* or NULL */
    WorkKind otherwise; /* without a usable map: WORK_NO_MAP, WORK_INLINE or WORK_EXTERNAL */
} Script;

/* Called once for each URL. What it points to must outlive the Work. */
typedef Script ScriptFinder(void *data, const char *url);

typedef struct {
    WorkKind kind;
    const char *name; /* the source's or script's; for the engine "(program)", "(garbage collector)" or "(other)" */
    const SourceFile *source; /* with WORK_SOURCE */
    const Chunk *chunk;       /* with unattributed work; may be NULL */
    GPtrArray *scripts;       /* const char *: the names of those in which a source was sampled */
    double self_us;
} WorkRow;

typedef struct {
    GPtrArray *rows; /* WorkRow *, heaviest first */
    double total_us; /* without `idle_us` */
    double idle_us;
    uint32_t samples; /* those of `total_us` */
} Work;

/* Of the samples up to `until_us`, on the tree's clock. */
Work *work_attribute(const CallTree *tree, double until_us, ScriptFinder *find, void *data);
void work_free(Work *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Work, work_free)
