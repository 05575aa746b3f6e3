#include "modules/trace/scan.h"

#include "base/json.h"

#include <math.h>

enum { EXACT_DIGITS = 15, MAX_NUMBER_BYTES = 63, MAX_TEXT_BYTES = 16 * 1024 };

/* From an opening quote to just past the closing one; NULL if there is none. */
static const char *pass_string(const char *at, const char *end)
{
    for (at++; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        const char *run = at;
        while (run[-1] == '\\')
            run--;
        if ((at - run) % 2 == 0)
            return at + 1;
    }
    return NULL;
}

/* Passes whole words that have no quote, and no byte with the bit that all brackets share. */
static const char *pass_numbers(const char *at, const char *end)
{
    const guint64 ones = 0x0101010101010101;
    for (guint64 word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        guint64 quotes = word ^ (ones * '"');
        if ((word & (ones * 0x40)) || ((quotes - ones) & ~quotes & (ones * 0x80)))
            break;
    }
    return at;
}

/* Moves `*from` just past the bracket that closes the one there. */
static OutlineStep pass_brackets(const char **from, const char *end)
{
    char closers[OUTLINE_MAX_DEPTH];
    int depth = 0;
    for (const char *at = *from; at && at < end;) {
        char next = *at;
        if (next == '"') {
            at = pass_string(at, end);
            continue;
        }
        *from = at++;
        if (next == '[' || next == '{') {
            if (depth == OUTLINE_MAX_DEPTH)
                return OUTLINE_TOO_DEEP;
            closers[depth++] = next == '[' ? ']' : '}';
            if (next == '[')
                at = pass_numbers(at, end);
        } else if (next == ']' || next == '}') {
            if (!depth || closers[--depth] != next)
                return OUTLINE_MALFORMED;
            *from = at;
            if (!depth)
                return OUTLINE_VALUE;
        }
    }
    return OUTLINE_CUT_SHORT;
}

static bool is_in_word(char c)
{
    return (unsigned)(c - '0') <= 9 || (unsigned)((c | 0x20) - 'a') < 26 || c == '.' || c == '-' || c == '+';
}

OutlineStep scan_value(Span *rest, Span *value)
{
    int first = scan_peek(rest);
    if (first < 0)
        return OUTLINE_CUT_SHORT;
    const char *start = rest->start, *end = start + rest->length, *at = start;
    OutlineStep step = OUTLINE_VALUE;
    if (first == '[' || first == '{') {
        step = pass_brackets(&at, end);
    } else if (first != '"') {
        while (at < end && is_in_word(*at))
            at++;
        step = at == end ? OUTLINE_CUT_SHORT : at == start ? OUTLINE_MALFORMED : OUTLINE_VALUE;
    } else if (!(at = pass_string(at, end))) {
        return OUTLINE_CUT_SHORT;
    }
    *value = (Span){start, (size_t)(at - start)};
    *rest = (Span){at, (size_t)(end - at)};
    return step;
}

OutlineStep scan_key(Span *rest, Span *key)
{
    if (scan_peek(rest) != '"')
        return rest->length ? OUTLINE_MALFORMED : OUTLINE_CUT_SHORT;
    const char *after = pass_string(rest->start, rest->start + rest->length);
    if (!after)
        return OUTLINE_CUT_SHORT;
    *key = (Span){rest->start + 1, (size_t)(after - rest->start) - 2};
    *rest = (Span){after, rest->length - key->length - 2};
    return scan_expect(rest, ':');
}

bool scan_next_item(Span *rest, Span *item)
{
    return (scan_take(rest, ',') || scan_take(rest, '[')) && scan_value(rest, item) == OUTLINE_VALUE;
}

bool scan_next_member(Span *rest, Span *key, Span *value)
{
    return (scan_take(rest, ',') || scan_take(rest, '{')) && scan_key(rest, key) == OUTLINE_VALUE &&
           scan_value(rest, value) == OUTLINE_VALUE;
}

/* Takes the digits at the start, as many as a double holds. */
static inline double take_digits(Span *rest, size_t *count)
{
    gint64 value = 0;
    size_t taken = 0;
    for (; taken < rest->length && taken < EXACT_DIGITS && (unsigned)(rest->start[taken] - '0') <= 9; taken++)
        value = value * 10 + (rest->start[taken] - '0');
    rest->start += taken;
    rest->length -= taken;
    *count = taken;
    return (double)value;
}

double scan_number(Span value)
{
    static const double tens[EXACT_DIGITS + 1] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    if (value.length && *value.start == '"')
        value = outline_inside(value, '"');
    if (!value.length)
        return NAN;
    Span rest = value;
    size_t digits, decimals;
    double sign = scan_take(&rest, '-') ? -1 : 1, number = take_digits(&rest, &digits);
    if (!digits || value.length > MAX_NUMBER_BYTES)
        return NAN;
    if (scan_take(&rest, '.')) {
        double fraction = take_digits(&rest, &decimals);
        number += fraction / tens[decimals];
    }
    if (!rest.length)
        return sign * number;
    char text[MAX_NUMBER_BYTES + 1], *end;
    memcpy(text, value.start, value.length);
    text[value.length] = '\0';
    number = g_ascii_strtod(text, &end);
    return end == text + value.length && fabs(number) <= SCAN_MAX_NUMBER ? number : NAN;
}

bool scan_next_number(Span *rest, double *number)
{
    if (rest->length && *rest->start == ',') {
        Span after = {rest->start + 1, rest->length - 1};
        size_t digits;
        *number = take_digits(&after, &digits);
        if (digits && after.length && *after.start == ',') {
            *rest = after;
            return true;
        }
    }
    Span item;
    if (!scan_next_item(rest, &item))
        return false;
    *number = scan_number(item);
    return true;
}

gint64 scan_id(Span value)
{
    double number = scan_number(value);
    if (!isnan(number))
        return (gint64)number;
    guint32 hash = 0;
    for (size_t i = 0; i < value.length; i++)
        hash = hash * 31 + (guchar)value.start[i];
    return hash;
}

Span scan_member(Span object, const char *key)
{
    for (Span rest = object, name, value; scan_next_member(&rest, &name, &value);)
        if (span_is(name, key))
            return value;
    return (Span){"", 0};
}

const char *scan_text(Span value, GString *into)
{
    Span inside = outline_inside(value, '"');
    g_string_truncate(into, 0);
    if (!inside.length)
        return into->str;
    g_string_append_len(into, inside.start, (gssize)MIN(inside.length, MAX_TEXT_BYTES));
    if (!g_utf8_validate_len(into->str, into->len, NULL)) {
        g_autofree char *valid = g_utf8_make_valid(into->str, (gssize)into->len);
        g_string_assign(into, valid);
    }
    if (strchr(into->str, '\\')) {
        g_autofree char *quoted = g_strconcat("\"", into->str, "\"", NULL);
        g_autoptr(json_t) decoded = json_parse_from_script(quoted, JSON_DECODE_ANY, NULL);
        if (json_is_string(decoded))
            g_string_assign(into, json_string_value(decoded));
    }
    return into->str;
}
