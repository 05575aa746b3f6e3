/* The scripts and style sheets of a build, with their source maps, found from what a browser loaded. Each file is read
 * when it is first asked for, and no map is looked for outside the build. A Catalog owns the chunks that it returns and
 * their sources, and gives the same pointer for the same file. */
#pragma once

#include "archives/archive.h"
#include "modules/maps/chunk.h"

typedef struct Catalog Catalog;

typedef enum {
    MATCH_NONE,            /* not a file of the build */
    MATCH_PATH,            /* the build's file at that URL */
    MATCH_RECORDED,        /* not of the build: the text is the archive's */
    MATCH_HASH,            /* a file of the build has the same bytes */
    MATCH_DEBUG_ID,        /* ...or the same debug id: the chunk is the served text, with that file's map */
    MATCH_DIFFERENT_BUILD, /* the build has a file of that name, with other content */
} Match;

/* "none", "path", "recorded", "sha256", "debug-id", "different-build" */
const char *match_key(Match match);

/* `dist` is a folder, or NULL for no build. `archive`, which must outlive the catalog, says where the build is mounted;
 * with NULL it is at the root of every host. */
Catalog *catalog_open(const char *dist, const Archive *archive, GError **error);
void catalog_free(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

/* What a replay serves at `url`: the build's file, named by its path, else the recorded script or style sheet, named
 * by its URL without the query. NULL if there is none, or if it is something else, as a page with inline scripts is.
 * `match` may be NULL. */
const Chunk *catalog_by_url(Catalog *catalog, const char *url, Match *match);

/* The build's script whose path is the longest end of `path`, wherever the build was served or run; or NULL. */
const Chunk *catalog_by_path_end(Catalog *catalog, const char *path);

/* As sources_keep_origins. */
void catalog_keep_origins(Catalog *catalog);

/* For text that a real server gave at `url`. Unless it matches a file of the build, the chunk is the served text alone,
 * named by its URL without the query. NULL only past CHUNK_MAX_BYTES. `match` may be NULL. */
const Chunk *catalog_by_text(Catalog *catalog, const char *url, ChunkKind kind, GBytes *text, Match *match);

/* The text of the map of a chunk that matched by its path, which the caller owns. */
GBytes *catalog_map_text(const Catalog *catalog, const Chunk *chunk, GError **error);
