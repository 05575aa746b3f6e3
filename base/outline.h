/* The outline of JSON text: where its values begin and end, and how many there are. It allocates nothing and runs at
 * the speed of memory, so a file can be refused, or parsed piece by piece, before jansson builds a tree that may be a
 * hundred times its size. It checks only that brackets and quotes close: jansson judges each piece that is parsed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { OUTLINE_MAX_DEPTH = 200 };

/* Borrowed bytes, with no NUL after them. */
typedef struct {
    const char *start;
    size_t length;
} Span;

typedef enum { OUTLINE_VALUE, OUTLINE_END, OUTLINE_CUT_SHORT, OUTLINE_MALFORMED, OUTLINE_TOO_DEEP } OutlineStep;

typedef struct {
    Span key; /* between its quotes, with escapes as written; empty in a list */
    Span text;
    size_t values;       /* itself and all within it */
    size_t longest_list; /* the most items of any list, itself included */
} Outlined;

/* Takes the value at the start of `rest`, after any white space. On a fault, `rest` starts where it was found. */
OutlineStep outline_value(Span *rest, Outlined *value);

/* What is between the brackets of a value that was outlined; empty unless it opens with `bracket`. */
Span outline_inside(Span text, char bracket);

/* These take the next item or member from what outline_inside gave, until OUTLINE_END. */
OutlineStep outline_item(Span *rest, Outlined *item);
OutlineStep outline_member(Span *rest, Outlined *member);

bool span_is(Span span, const char *text);
