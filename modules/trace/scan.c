#include "modules/trace/scan.h"

#include "base/json.h"

#include <math.h>

enum { EXACT_DIGITS = 15, MAX_NUMBER_BYTES = 63, MAX_TEXT_BYTES = 16 * 1024 };

/* Takes the digits at the start, as many as a double holds. */
static double take_digits(Span *rest, size_t *count)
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
    Span after = *rest;
    size_t digits;
    *number = take_digits(&after, &digits);
    if (digits && scan_take(&after, ',')) {
        *rest = after;
        return true;
    }
    Outlined item;
    if (outline_item(rest, &item) != OUTLINE_VALUE)
        return false;
    *number = scan_number(item.text);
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
    Outlined member;
    for (Span rest = outline_inside(object, '{'); outline_member(&rest, &member) == OUTLINE_VALUE;)
        if (span_is(member.key, key))
            return member.text;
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
