#include "base/outline.h"

#include <string.h>

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static void advance(Span *rest, const char *to)
{
    rest->length -= (size_t)(to - rest->start);
    rest->start = to;
}

/* The next byte that is no white space, or -1. */
static int peek(Span *rest)
{
    while (rest->length && is_space(*rest->start))
        advance(rest, rest->start + 1);
    return rest->length ? (unsigned char)*rest->start : -1;
}

/* From an opening quote to just past the closing one; NULL if there is none. */
static const char *skip_string(const char *opening, const char *end)
{
    for (const char *quote = opening; (quote = memchr(quote + 1, '"', (size_t)(end - quote - 1)));) {
        const char *run = quote;
        while (run[-1] == '\\')
            run--;
        if ((quote - run) % 2 == 0)
            return quote + 1;
    }
    return NULL;
}

static const char *skip_word(const char *at, const char *end)
{
    while (at < end && !is_space(*at) && *at != ',' && *at != ':' && *at != '"' && *at != '[' && *at != ']' &&
           *at != '{' && *at != '}')
        at++;
    return at;
}

typedef struct {
    int depth;
    struct {
        char closer;
        size_t values;
    } levels[OUTLINE_MAX_DEPTH];
} Nesting;

static OutlineStep take_closer(Span *rest, Nesting *nesting, Outlined *value)
{
    if (nesting->depth == 0 || nesting->levels[--nesting->depth].closer != *rest->start)
        return OUTLINE_MALFORMED;
    size_t values = nesting->levels[nesting->depth].values;
    if (*rest->start == ']' && values > value->longest_list)
        value->longest_list = values;
    advance(rest, rest->start + 1);
    return OUTLINE_VALUE;
}

/* A string, a word or an opening bracket. */
static OutlineStep take_start(Span *rest, Nesting *nesting, Outlined *value)
{
    const char *at = rest->start, *end = at + rest->length;
    if (nesting->depth)
        nesting->levels[nesting->depth - 1].values++;
    if (*at == '[' || *at == '{') {
        if (nesting->depth == OUTLINE_MAX_DEPTH)
            return OUTLINE_TOO_DEEP;
        nesting->levels[nesting->depth].closer = *at == '[' ? ']' : '}';
        nesting->levels[nesting->depth++].values = 0;
        at++;
    } else if (!(at = *at == '"' ? skip_string(at, end) : skip_word(at, end))) {
        return OUTLINE_CUT_SHORT;
    }
    advance(rest, at);
    value->values += nesting->depth == 0 || peek(rest) != ':';
    return OUTLINE_VALUE;
}

OutlineStep outline_value(Span *rest, Outlined *value)
{
    Nesting nesting;
    nesting.depth = 0;
    peek(rest);
    *value = (Outlined){.text.start = rest->start};
    do {
        int next = peek(rest);
        OutlineStep step = OUTLINE_VALUE;
        if (next < 0)
            step = OUTLINE_CUT_SHORT;
        else if (next == ']' || next == '}')
            step = take_closer(rest, &nesting, value);
        else if (next != ',' && next != ':')
            step = take_start(rest, &nesting, value);
        else if (nesting.depth)
            advance(rest, rest->start + 1);
        else
            step = OUTLINE_MALFORMED;
        if (step != OUTLINE_VALUE)
            return step;
    } while (nesting.depth);
    value->text.length = (size_t)(rest->start - value->text.start);
    return OUTLINE_VALUE;
}

Span outline_inside(Span text, char bracket)
{
    return text.length >= 2 && *text.start == bracket ? (Span){text.start + 1, text.length - 2} : (Span){text.start, 0};
}

OutlineStep outline_item(Span *rest, Outlined *item)
{
    if (peek(rest) < 0)
        return OUTLINE_END;
    OutlineStep step = outline_value(rest, item);
    if (step != OUTLINE_VALUE || peek(rest) < 0)
        return step;
    if (*rest->start != ',')
        return OUTLINE_MALFORMED;
    advance(rest, rest->start + 1);
    return OUTLINE_VALUE;
}

OutlineStep outline_member(Span *rest, Outlined *member)
{
    if (peek(rest) < 0)
        return OUTLINE_END;
    Outlined key;
    if (*rest->start != '"' || outline_value(rest, &key) != OUTLINE_VALUE || peek(rest) != ':')
        return OUTLINE_MALFORMED;
    advance(rest, rest->start + 1);
    OutlineStep step = outline_item(rest, member);
    member->key = outline_inside(key.text, '"');
    return step == OUTLINE_END ? OUTLINE_MALFORMED : step;
}

bool span_is(Span span, const char *text)
{
    return span.length == strlen(text) && (span.length == 0 || memcmp(span.start, text, span.length) == 0);
}
