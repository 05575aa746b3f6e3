/* JSON text, read once from front to back, without a tree. A value of another type than the one asked for is passed
 * over. After a fault nothing more is found, so a reader need only look at `fault` when it has finished. */
#pragma once

#include "base/outline.h"

#include <glib.h>
#include <stdint.h>

typedef struct {
    Span rest;
    Span key; /* of the member that is next to be taken, with escapes as written */
    int depth;
    OutlineStep fault; /* OUTLINE_VALUE while there is none */
} Cursor;

/* Each value is taken by one of these six. */
void cursor_skip(Cursor *cursor);
/* Skips it too, and gives a cursor to read it by later. */
Cursor cursor_keep(Cursor *cursor);
bool cursor_enter(Cursor *cursor, char bracket);
/* The value as written, without the quotes of a string; empty for null, a list or an object. */
Span cursor_word(Cursor *cursor);
/* A whole number, within 0 and CURSOR_MAX_NUMBER; else 0. */
uint64_t cursor_number(Cursor *cursor);
bool cursor_is_true(Cursor *cursor);

#define CURSOR_MAX_NUMBER G_MAXUINT32

/* Whether what was entered has another value. If not, it is left. */
bool cursor_item(Cursor *cursor);
bool cursor_member(Cursor *cursor);

/* The head of a `for`, whose body takes one value. */
#define EACH_ITEM(cursor)                   \
    bool is_in = cursor_enter(cursor, '['); \
    is_in &&cursor_item(cursor);
#define EACH_MEMBER(cursor)                 \
    bool is_in = cursor_enter(cursor, '{'); \
    is_in &&cursor_member(cursor);

static inline bool cursor_at(const Cursor *cursor, const char *key)
{
    return cursor->key.length == strlen(key) && memcmp(cursor->key.start, key, strlen(key)) == 0;
}

/* Sets `text` to a word or key with its escapes resolved, and returns its characters. */
char *cursor_decode(Span word, GString *text);
