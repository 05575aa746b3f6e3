#include "archives/spelling.h"

#include <string.h>

enum { MAX_CHARACTER_BYTES = 6, MAX_ESCAPE_BYTES = 12, MAX_REFERENCE_DIGITS = 7 };

typedef enum { STYLE_PERCENT, STYLE_UNICODE, STYLE_BYTE, STYLE_DECIMAL, STYLE_HEX, STYLE_NAMED } Style;

typedef struct {
    Style style;
    size_t at, raw_bytes, decoded_bytes;
    char decoded[MAX_CHARACTER_BYTES];
} Escape;

/* -1 unless there are so many hex digits at `at`. */
static int read_hex(const char *raw, size_t size, size_t at, size_t digits)
{
    int value = 0;
    for (size_t i = at; i < at + digits; i++) {
        if (i >= size || !g_ascii_isxdigit(raw[i]))
            return -1;
        value = value * 16 + g_ascii_xdigit_value(raw[i]);
    }
    return value;
}

static bool set_escape(Escape *escape, Style style, size_t raw_bytes, int character)
{
    if (character <= 0 || !g_unichar_validate((gunichar)character))
        return false;
    escape->style = style;
    escape->raw_bytes = raw_bytes;
    escape->decoded_bytes = (size_t)g_unichar_to_utf8((gunichar)character, escape->decoded);
    return true;
}

/* Only whole UTF-8 counts, as `a%face` in a script is a division. */
static bool read_percent(const char *raw, size_t size, Escape *escape)
{
    char bytes[MAX_CHARACTER_BYTES];
    size_t count = 0;
    do {
        int byte = 3 * count < size && raw[3 * count] == '%' ? read_hex(raw, size, 3 * count + 1, 2) : -1;
        if (byte <= 0)
            return false;
        bytes[count++] = (char)byte;
    } while (count < (size_t)g_utf8_skip[(guchar)bytes[0]]);
    return set_escape(escape, STYLE_PERCENT, 3 * count, (int)g_utf8_get_char_validated(bytes, (gssize)count));
}

static bool read_backslash(const char *raw, size_t size, Escape *escape)
{
    static const char names[] = "\"'\\/bfnrt", meanings[] = "\"'\\/\b\f\n\r\t";
    const char *name = size > 1 && raw[1] ? strchr(names, raw[1]) : NULL;
    if (name)
        return set_escape(escape, STYLE_NAMED, 2, meanings[name - names]);
    int byte = size > 1 && raw[1] == 'x' ? read_hex(raw, size, 2, 2) : -1;
    if (byte > 0)
        return byte < 0x80 && set_escape(escape, STYLE_BYTE, 4, byte);
    int unit = size > 1 && raw[1] == 'u' ? read_hex(raw, size, 2, 4) : -1;
    int low = unit >> 10 == 0x36 && size > 7 && raw[6] == '\\' && raw[7] == 'u' ? read_hex(raw, size, 8, 4) : -1;
    if (low >> 10 == 0x37)
        return set_escape(escape, STYLE_UNICODE, 12, 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff));
    return set_escape(escape, STYLE_UNICODE, 6, unit);
}

static bool read_reference(const char *raw, size_t size, Escape *escape)
{
    static const char *const names[] = {"&amp;", "&quot;", "&apos;", "&lt;", "&gt;", "&commat;"};
    if (size < 4 || raw[1] == '&')
        return false;
    if (raw[1] != '#') {
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            if (raw[1] == names[i][1] && strlen(names[i]) <= size && memcmp(raw, names[i], strlen(names[i])) == 0)
                return set_escape(escape, STYLE_NAMED, strlen(names[i]), "&\"'<>@"[i]);
        return false;
    }
    bool is_hex = raw[2] == 'x' || raw[2] == 'X';
    int base = is_hex ? 16 : 10, value = 0;
    size_t first = is_hex ? 3 : 2, at = first;
    for (; at < MIN(size, first + MAX_REFERENCE_DIGITS) &&
           (is_hex ? g_ascii_isxdigit(raw[at]) : g_ascii_isdigit(raw[at]));
         at++)
        value = value * base + g_ascii_xdigit_value(raw[at]);
    return at < size && raw[at] == ';' && set_escape(escape, is_hex ? STYLE_HEX : STYLE_DECIMAL, at + 1, value);
}

static bool find_escape(const char *raw, size_t size, size_t from, Escape *escape)
{
    static bool (*const readers[256])(const char *, size_t, Escape *) = {
        ['%'] = read_percent, ['\\'] = read_backslash, ['&'] = read_reference};
    for (size_t at = from; at < size; at++) {
        if (readers[(guchar)raw[at]] && readers[(guchar)raw[at]](raw + at, size - at, escape)) {
            escape->at = at;
            return true;
        }
    }
    return false;
}

GString *spelling_decode(const char *raw, size_t size)
{
    GString *decoded = NULL;
    size_t from = 0;
    for (Escape escape; find_escape(raw, size, from, &escape); from = escape.at + escape.raw_bytes) {
        if (!decoded)
            decoded = g_string_sized_new(size);
        g_string_append_len(decoded, raw + from, (gssize)(escape.at - from));
        g_string_append_len(decoded, escape.decoded, (gssize)escape.decoded_bytes);
    }
    return decoded ? g_string_append_len(decoded, raw + from, (gssize)(size - from)) : NULL;
}

int extent_by_start(const void *left, const void *right)
{
    const Extent *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static int by_end(const void *left, const void *right)
{
    const Extent *a = left, *b = right;
    return (a->end > b->end) - (a->end < b->end);
}

static void map_side(const char *raw, size_t size, GArray *spans, bool is_end)
{
    g_array_sort(spans, is_end ? by_end : extent_by_start);
    Escape escape;
    bool found = find_escape(raw, size, 0, &escape);
    size_t saved_bytes = 0;
    for (guint i = 0; i < spans->len; i++) {
        Extent *span = &g_array_index(spans, Extent, i);
        size_t *offset = is_end ? &span->end : &span->start;
        while (found && escape.at + escape.raw_bytes <= *offset) {
            saved_bytes += escape.raw_bytes - escape.decoded_bytes;
            found = find_escape(raw, size, escape.at + escape.raw_bytes, &escape);
        }
        if (found && escape.at < *offset)
            *offset = escape.at + (is_end ? escape.decoded_bytes : 0);
        *offset -= saved_bytes;
    }
}

void spelling_map(const char *raw, size_t size, GArray *spans)
{
    if (!spans->len)
        return;
    map_side(raw, size, spans, true);
    map_side(raw, size, spans, false);
}

/* Where the new character does not fit the old one's digits, a question mark does. */
static void write_escape(char *raw, const Escape *escape, const char *decoded)
{
    char text[2 * MAX_ESCAPE_BYTES];
    gunichar character = g_utf8_get_char_validated(decoded, (gssize)escape->decoded_bytes);
    int digits = (int)escape->raw_bytes - (escape->style == STYLE_HEX ? 4 : 3);
    if (escape->style == STYLE_PERCENT)
        for (size_t i = 0; i < escape->decoded_bytes; i++)
            g_snprintf(text + 3 * i, 4, "%%%02X", (guchar)decoded[i]);
    else if (escape->style == STYLE_UNICODE && escape->raw_bytes == MAX_ESCAPE_BYTES)
        g_snprintf(text, sizeof text, "\\u%04x\\u%04x", 0xd7c0 + (character >> 10), 0xdc00 + (character & 0x3ff));
    else if (escape->style == STYLE_UNICODE || escape->style == STYLE_BYTE)
        g_snprintf(text, sizeof text, escape->style == STYLE_BYTE ? "\\x%02x" : "\\u%04x", character);
    else
        g_snprintf(text, sizeof text, escape->style == STYLE_HEX ? "&#x%0*x;" : "&#%0*u;", digits, character);
    if (escape->style != STYLE_NAMED && strlen(text) == escape->raw_bytes)
        memcpy(raw, text, escape->raw_bytes);
    else
        memset(raw, '?', escape->raw_bytes);
}

void spelling_write_back(char *raw, size_t size, const char *decoded)
{
    size_t from = 0;
    for (Escape escape; find_escape(raw, size, from, &escape); from = escape.at + escape.raw_bytes) {
        memcpy(raw + from, decoded, escape.at - from);
        decoded += escape.at - from;
        if (memcmp(decoded, escape.decoded, escape.decoded_bytes) != 0)
            write_escape(raw + escape.at, &escape, decoded);
        decoded += escape.decoded_bytes;
    }
    memcpy(raw + from, decoded, size - from);
}
