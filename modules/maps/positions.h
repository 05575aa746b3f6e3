/* A text's UTF-16 offsets, lines and columns, as bytes of its UTF-8. For chunk.c and runs.c. */
#pragma once

#include "base/outline.h"
#include "modules/maps/chunk.h"

typedef enum {
    BREAKS_SCRIPT, /* LF, CRLF, CR, U+2028 and U+2029 */
    BREAKS_STYLE,  /* LF, CRLF, CR and the form feed */
    BREAKS_LF,     /* LF and CRLF, as some bundlers count */
} Breaks;

typedef struct {
    uint32_t start, length; /* in units, without the break */
} TextLine;

struct Positions {
    Span text; /* borrowed */
    uint32_t size_units;
    GArray *lines;       /* TextLine; at least one */
    bool has_odd_breaks; /* BREAKS_LF gives other lines */
    GArray *marks;       /* private */
};

Positions *positions_new(Span text, Breaks breaks);
void positions_free(Positions *positions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Positions, positions_free)

/* As chunk_byte_at_offset. The middle of a surrogate pair gives the end of its character. */
uint32_t positions_byte(const Positions *positions, uint32_t offset_units);

/* The offset of a place, which may be the end of its line; -1 if the text has no such place. */
int64_t positions_offset(const Positions *positions, uint32_t line, uint32_t column_units);
