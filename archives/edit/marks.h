/* The `redacted-` hashes that stand for credentials in an archive's URLs. A replay hashes what the page sends, so when
 * a body's token gets a placeholder, its mark must become the placeholder's. */
#pragma once

#include "archives/archive.h"
#include "archives/spelling.h"

/* Whether `extent` lies within a mark, which holds no secret and must stay as it is. */
bool marks_cover(const char *text, size_t size, Extent extent);

/* Old mark to new, for `changes` from old value to new. The caller owns it. */
GHashTable *marks_after(const Archive *archive, GHashTable *changes);

bool marks_occur(const char *text);

/* `marks` is from marks_after. */
void marks_replace(GHashTable *marks, char *text);
