/* A copy of a text with some parts replaced, in which each pause stays with the bytes that it held back. */
#pragma once

#include "archives/archive.h"

/* Set the first two members, which are borrowed, and leave the rest zero. */
typedef struct {
    GBytes *text;
    GArray *pauses; /* Pause, in order; they are moved in place. May be NULL */
    GString *out;
    size_t copied_bytes;
    guint moved_count;
} Rewrite;

/* The part lies within the text, and after the one that was replaced last. */
void rewrite_replace(Rewrite *rewrite, size_t offset_bytes, size_t length_bytes, const char *replacement);

/* A new reference: to the text itself if nothing was replaced. */
GBytes *rewrite_finish(Rewrite *rewrite);
