/* What a sampled function was called in its source, and where it stood.
 *
 * A profile gives the place of a function's parameters, and a map has names only for words. So the name is taken from
 * the word in the script that V8 named the function after, and from no other: the mapping at the place itself is often
 * that of a parameter. If there is no such word, it is what the source's own text declares there. */
#pragma once

#include "modules/maps/chunk.h"
#include "modules/profile/tree.h"

enum { ORIGINAL_MINIFIED_BYTES = 2 }; /* a name no longer than this may be a minifier's */

/* Whether the chunk's text has such a function at the frame's place. If not, it is not the script that was sampled. */
bool original_fits(const Chunk *chunk, const CallNode *frame);

/* Whether the mappings round about the frame's place miss the text's tokens. Then the map is that of another build,
 * however well the rest of it fits. */
bool original_is_astray(const Chunk *chunk, const CallNode *frame);

typedef struct {
    const SourceFile *source; /* NULL if no one source can be named; then the rest is not set */
    int32_t line, column;     /* from 0; -1 if not known */
    char *name;               /* the caller frees it; NULL if the frame's own is all that is known */
} Original;

/* For a frame that fits a chunk with origins. */
Original original_of(const Chunk *chunk, const CallNode *frame);
