/* A user's regex, run on raw bytes. It may spell out a secret, so no message repeats it; and no search goes on for
 * ever. */
#pragma once

#include "archives/spelling.h"
#include "base/error.h"

/* A search may take this long, and a second more for each megabyte. */
enum { PATTERN_PATIENCE_MS = 10000 };

typedef struct {
    GRegex *regex;
    guint number; /* its place among the --redact flags, from 1 */
    int64_t patience_ms;
} Pattern;

/* Refuses what is no regex, and one that matches the empty text. */
Pattern *pattern_new(const char *text, guint number, GError **error);
void pattern_free(Pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

/* Appends the Extent of each match, or of its groups if any took part. */
bool pattern_find(const Pattern *pattern, GBytes *text, GArray *extents, GError **error);
