/* Values taken straight from outlined JSON, for text too long to give to jansson. A value that is absent is an empty
 * Span, and is never a crash. */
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

/* A number, quoted or not. NAN if it is something else, or too large. */
double scan_number(Span value);

/* Takes the next item of a list of numbers, from what outline_inside gave. False at the end. */
bool scan_next_number(Span *rest, double *number);

/* A number, or a hash of any other text that stands for one. */
gint64 scan_id(Span value);

Span scan_member(Span object, const char *key);

/* Decodes a string into `into`, as valid UTF-8, and returns its text. Any other value gives "". */
const char *scan_text(Span value, GString *into);
