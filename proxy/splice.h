/* Edits to a text, all in the offsets of the original, and where another text's offsets end up in the result. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct Splice Splice;

Splice *splice_new(void);
void splice_free(Splice *splice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Splice, splice_free)

/* Replaces [start, end) with a copy of `text`. Edits at one offset keep their order, with insertions first. An edit
 * that starts inside a replaced range is dropped. */
void splice_replace(Splice *splice, size_t start, size_t end, const char *text, size_t size);

/* Notes that the `size` bytes from `other_offset` of the other text correspond to what comes next at `offset`. */
void splice_mark(Splice *splice, size_t offset, size_t other_offset, size_t size);

/* Makes the edits to source[start, end). With `marks_only`, changes no byte. The caller frees the result. */
GString *splice_apply(Splice *splice, const char *source, size_t start, size_t end, bool marks_only);

/* After splice_apply: the offset in its result that goes with `other_offset`, by the nearest mark before it. */
size_t splice_follow(const Splice *splice, size_t other_offset);
