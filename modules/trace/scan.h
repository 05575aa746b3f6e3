/* Values taken straight from JSON that is too long to give to jansson. Unlike base/outline.h it counts nothing, and so
 * passes over a list of numbers eight bytes at a time. A value that is absent is an empty Span, and is never a crash.
 */
#pragma once

#include "base/outline.h"

#include <glib.h>

/* Past it a double no longer counts microseconds. */
#define SCAN_MAX_NUMBER 9e15

/* span_is, for a literal. */
#define scan_is(span, literal) \
    ((span).length == sizeof(literal) - 1 && memcmp((span).start, literal, sizeof(literal) - 1) == 0)

/* The next byte that is no white space, or -1. */
static inline int scan_peek(Span *rest)
{
    for (; rest->length; rest->start++, rest->length--)
        if (*rest->start != ' ' && *rest->start != '\n' && *rest->start != '\r' && *rest->start != '\t')
            return (unsigned char)*rest->start;
    return -1;
}

/* Takes that byte if it is `wanted`. */
static inline bool scan_take(Span *rest, char wanted)
{
    if (scan_peek(rest) != wanted)
        return false;
    rest->start++;
    rest->length--;
    return true;
}

/* Takes the value at the start of `rest`, which is cut short unless something follows a number or a word. Of what is
 * within brackets, it checks only that brackets and quotes close. On a fault, `rest` starts where it was found. */
OutlineStep scan_value(Span *rest, Span *value);

/* Takes a key and its colon. `key` is what is between the quotes. */
OutlineStep scan_key(Span *rest, Span *key);

/* The fault of not finding `wanted` next. */
static inline OutlineStep scan_expect(Span *rest, char wanted)
{
    return scan_take(rest, wanted) ? OUTLINE_VALUE : rest->length ? OUTLINE_MALFORMED : OUTLINE_CUT_SHORT;
}

/* These take the next item or member from the text of a list or an object. False at its end. */
bool scan_next_item(Span *rest, Span *item);
bool scan_next_member(Span *rest, Span *key, Span *value);

/* A number, quoted or not. NAN if it is something else, or too large. */
double scan_number(Span value);

/* scan_next_item and scan_number in one. */
bool scan_next_number(Span *rest, double *number);

/* A number, or a hash of any other text that stands for one. */
gint64 scan_id(Span value);

Span scan_member(Span object, const char *key);

/* Decodes a string into `into`, as valid UTF-8, and returns its text. Any other value gives "". */
const char *scan_text(Span value, GString *into);
