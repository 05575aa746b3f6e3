/* What looks like a token or an email address in one text, under any of the escapes of spelling.h. Linear in the text.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* It is valid during the visit, and holds nothing of the value itself. */
typedef struct {
    const char *kind;    /* "JWT", "email address", ...; static */
    const char *name;    /* what the value was called, if that gave it away; else NULL */
    const char *pattern; /* a regex that matches it, or whose group does */
    bool is_email;
} Suspect;

typedef void SuspectVisitor(void *data, const Suspect *suspect);

/* Passes over `redacted-` values and the placeholders that record and edit write. */
void suspects_find(const char *text, size_t size, SuspectVisitor *visit, void *data);
