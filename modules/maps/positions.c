#include "modules/maps/positions.h"

#include <string.h>

enum { MARK_UNITS = 64 };

/* Mark i is the first start of a character at or after unit i * MARK_UNITS. */
typedef struct {
    uint32_t unit, byte;
} Mark;

/* Passes one character as the Encoding Standard decodes it: as much of a broken sequence as was right is one U+FFFD. */
static void advance(Span text, Mark *at)
{
    const unsigned char *bytes = (const unsigned char *)text.start;
    unsigned lead = bytes[at->byte++];
    at->unit++;
    if (lead < 0xc2 || lead > 0xf4)
        return;
    unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    for (int left = 1 + (lead >= 0xe0) + (lead >= 0xf0); left; left--, low = 0x80, high = 0xbf) {
        if (at->byte == text.length || bytes[at->byte] < low || bytes[at->byte] > high)
            return;
        at->byte++;
    }
    at->unit += lead >= 0xf0;
}

static bool is_odd_break(Span character, Breaks breaks)
{
    if (breaks == BREAKS_LF)
        return false;
    if (character.length == 1)
        return *character.start == '\r' || (breaks == BREAKS_STYLE && *character.start == '\f');
    return breaks == BREAKS_SCRIPT && (span_is(character, "\u2028") || span_is(character, "\u2029"));
}

Positions *positions_new(Span text, Breaks breaks)
{
    Positions *positions = g_new0(Positions, 1);
    positions->text = text;
    positions->lines = g_array_new(FALSE, FALSE, sizeof(TextLine));
    positions->marks = g_array_new(FALSE, FALSE, sizeof(Mark));
    Mark at = {.byte = text.length >= 3 && memcmp(text.start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0};
    uint32_t line_start = 0, next_mark = 0;
    while (at.byte < text.length) {
        if (at.unit >= next_mark) {
            g_array_append_val(positions->marks, at);
            next_mark += MARK_UNITS;
        }
        Mark before = at;
        const char *character = text.start + at.byte;
        if (*character >= ' ' && *character <= '~') {
            at = (Mark){at.unit + 1, at.byte + 1};
            continue;
        }
        advance(text, &at);
        if (*character == '\r' && at.byte < text.length && character[1] == '\n')
            continue;
        bool is_odd = is_odd_break((Span){character, at.byte - before.byte}, breaks);
        if (is_odd || *character == '\n') {
            bool is_crlf = !is_odd && before.byte && character[-1] == '\r';
            TextLine line = {line_start, before.unit - is_crlf - line_start};
            g_array_append_val(positions->lines, line);
            line_start = at.unit;
            positions->has_odd_breaks |= is_odd;
        }
    }
    g_array_append_val(positions->marks, at);
    TextLine last = {line_start, at.unit - line_start};
    g_array_append_val(positions->lines, last);
    positions->size_units = at.unit;
    return positions;
}

void positions_free(Positions *positions)
{
    if (!positions)
        return;
    g_array_unref(positions->lines);
    g_array_unref(positions->marks);
    g_free(positions);
}

uint32_t positions_byte(const Positions *positions, uint32_t offset_units)
{
    if (offset_units >= positions->size_units)
        return (uint32_t)positions->text.length;
    if (!offset_units)
        return 0;
    const Mark *mark = &g_array_index(positions->marks, Mark, offset_units / MARK_UNITS);
    Mark at = *mark;
    if (at.unit < offset_units && mark[1].byte - at.byte == mark[1].unit - at.unit)
        return at.byte + offset_units - at.unit;
    while (at.unit < offset_units)
        advance(positions->text, &at);
    return at.byte;
}

int64_t positions_offset(const Positions *positions, uint32_t line, uint32_t column_units)
{
    if (line >= positions->lines->len)
        return -1;
    const TextLine *found = &g_array_index(positions->lines, TextLine, line);
    return column_units <= found->length ? (int64_t)found->start + column_units : -1;
}
