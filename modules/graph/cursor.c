#include "modules/graph/cursor.h"

#include "base/json.h"

static void advance(Cursor *cursor, size_t count)
{
    cursor->rest.start += count;
    cursor->rest.length -= count;
}

static bool fail(Cursor *cursor, OutlineStep fault)
{
    if (cursor->fault == OUTLINE_VALUE)
        cursor->fault = cursor->rest.length ? fault : OUTLINE_CUT_SHORT;
    return false;
}

/* The next byte that is no white space; NUL at the end, and after a fault. */
static char peek(Cursor *cursor)
{
    while (cursor->rest.length && (guchar)*cursor->rest.start <= ' ')
        advance(cursor, 1);
    return (char)(cursor->rest.length && cursor->fault == OUTLINE_VALUE ? *cursor->rest.start : '\0');
}

static Span take(Cursor *cursor)
{
    char first = peek(cursor);
    const char *start = cursor->rest.start;
    /* Most values are strings with no quote in them. */
    const char *quote = first == '"' ? memchr(start + 1, '"', cursor->rest.length - 1) : NULL;
    if (quote && quote[-1] != '\\') {
        advance(cursor, (size_t)(quote + 1 - start));
        return (Span){start, (size_t)(quote + 1 - start)};
    }
    Outlined value;
    OutlineStep step = first ? outline_value(&cursor->rest, &value) : OUTLINE_CUT_SHORT;
    if (step == OUTLINE_VALUE)
        return value.text;
    fail(cursor, step);
    return (Span){"null", 4};
}

void cursor_skip(Cursor *cursor)
{
    take(cursor);
}

Cursor cursor_keep(Cursor *cursor)
{
    Cursor kept = *cursor;
    take(cursor);
    return kept;
}

bool cursor_enter(Cursor *cursor, char bracket)
{
    if (peek(cursor) != bracket) {
        take(cursor);
        return false;
    }
    advance(cursor, 1);
    return ++cursor->depth <= OUTLINE_MAX_DEPTH || fail(cursor, OUTLINE_TOO_DEEP);
}

Span cursor_word(Cursor *cursor)
{
    Span text = take(cursor);
    if (*text.start == '"')
        return outline_inside(text, '"');
    return strchr("[{n", *text.start) ? (Span){text.start, 0} : text;
}

uint64_t cursor_number(Cursor *cursor)
{
    Span word = cursor_word(cursor);
    uint64_t number = 0;
    for (size_t i = 0; i < word.length && g_ascii_isdigit(word.start[i]) && number <= CURSOR_MAX_NUMBER; i++)
        number = number * 10 + (uint64_t)(word.start[i] - '0');
    return number <= CURSOR_MAX_NUMBER ? number : 0;
}

bool cursor_is_true(Cursor *cursor)
{
    return span_is(cursor_word(cursor), "true");
}

static bool has_more(Cursor *cursor, char closer)
{
    if (peek(cursor) == ',')
        advance(cursor, 1);
    char next = peek(cursor);
    if (next != closer)
        return next || fail(cursor, OUTLINE_CUT_SHORT);
    advance(cursor, 1);
    cursor->depth--;
    return false;
}

bool cursor_item(Cursor *cursor)
{
    return has_more(cursor, ']');
}

bool cursor_member(Cursor *cursor)
{
    if (!has_more(cursor, '}'))
        return false;
    if (peek(cursor) != '"')
        return fail(cursor, OUTLINE_MALFORMED);
    cursor->key = cursor_word(cursor);
    if (peek(cursor) != ':')
        return fail(cursor, OUTLINE_MALFORMED);
    advance(cursor, 1);
    return true;
}

char *cursor_decode(Span word, GString *text)
{
    g_string_append_len(g_string_truncate(text, 0), word.start, (gssize)word.length);
    if (strchr(text->str, '\\')) {
        g_autofree char *quoted = g_strconcat("\"", text->str, "\"", NULL);
        g_autoptr(json_t) string = json_parse_from_script(quoted, JSON_DECODE_ANY, NULL);
        if (json_is_string(string))
            g_string_assign(text, json_string_value(string));
    }
    return text->str;
}
