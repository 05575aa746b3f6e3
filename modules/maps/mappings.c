#include "modules/maps/mappings.h"

#include "base/budget.h"

#include <string.h>

enum { COLUMN, SOURCE, ORIGINAL_LINE, ORIGINAL_COLUMN, NAME, FIELD_COUNT };
enum { DIGIT_BITS = 5, CONTINUES = 1 << DIGIT_BITS, NO_DIGIT = 0xff };

typedef struct {
    const unsigned char *at, *end;
    uint8_t digits[256];
    int64_t line;
    int64_t fields[FIELD_COUNT], limits[FIELD_COUNT];
} Decoder;

static bool is_separator(const Decoder *decoder)
{
    return decoder->at == decoder->end || *decoder->at == ',' || *decoder->at == ';';
}

static bool take_number(Decoder *decoder, int64_t *number, GError **error)
{
    uint64_t bits = 0;
    unsigned digit = CONTINUES;
    /* Any number of zeros may follow the last digit that counts. */
    for (unsigned shift = 0; digit & CONTINUES; shift = MIN(shift + DIGIT_BITS, 40), decoder->at++) {
        digit = decoder->at < decoder->end ? decoder->digits[*decoder->at] : NO_DIGIT;
        if (digit == NO_DIGIT && is_separator(decoder))
            return error_set(error, "a number is cut short");
        if (digit == NO_DIGIT)
            return error_set(error, "'%c' is not a base64 digit", g_ascii_isgraph(*decoder->at) ? *decoder->at : '?');
        bits |= (uint64_t)(digit & (CONTINUES - 1)) << shift;
    }
    if (bits > UINT32_MAX)
        return error_set(error, "a number has more than 32 bits");
    int64_t size = (int64_t)(bits >> 1);
    *number = bits & 1 ? (size ? -size : INT32_MIN) : size;
    return true;
}

static bool refuse_field(const Decoder *decoder, int field, GError **error)
{
    static const char *const names[] = {"column", "source index", "original line", "original column", "name index"};
    int64_t value = decoder->fields[field];
    if (value < 0)
        return error_set(error, "the %s is negative", names[field]);
    if (field != SOURCE && field != NAME)
        return error_set(error, "the %s has more than 32 bits", names[field]);
    return error_set(error, "the %s %" G_GINT64_FORMAT " is past the end of \"%s\"", names[field], value,
                     field == SOURCE ? "sources" : "names");
}

static bool take_segment(Decoder *decoder, const Origin *origin, Segment *segment, GError **error)
{
    int count = 0;
    for (int64_t step; !is_separator(decoder); count++) {
        if (!take_number(decoder, &step, error))
            return false;
        if (count == FIELD_COUNT)
            return error_set(error, "a segment has more than 5 fields");
        decoder->fields[count] += step;
    }
    if (count != 1 && count < NAME)
        return error_set(error, "a segment has %d fields, not 1, 4 or 5", count);
    const int64_t *fields = decoder->fields;
    for (int field = 0; field < count; field++)
        if (fields[field] < 0 || fields[field] > decoder->limits[field])
            return refuse_field(decoder, field, error);
    int64_t line = origin->line + decoder->line, column = fields[COLUMN] + (decoder->line ? 0 : origin->column);
    if (line > INT32_MAX || column > INT32_MAX)
        return error_set(error, "with the section's offset, a position has more than 32 bits");
    *segment = (Segment){
        .line = (int32_t)line,
        .column = (int32_t)column,
        .source = count > SOURCE ? (int32_t)(origin->first_source + fields[SOURCE]) : MAP_NONE,
        .original_line = (int32_t)fields[ORIGINAL_LINE],
        .original_column = (int32_t)fields[ORIGINAL_COLUMN],
        .name = count > NAME ? (int32_t)(origin->first_name + fields[NAME]) : MAP_NONE,
    };
    return true;
}

static int compare_columns(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    const Segment *left = a, *right = b;
    return (left->column > right->column) - (left->column < right->column);
}

/* Up to the next semicolon. */
static bool take_line(Decoder *decoder, const Origin *origin, Segment **next, GError **error)
{
    Segment *first = *next;
    bool is_sorted = true;
    decoder->fields[COLUMN] = 0;
    for (;; decoder->at++) {
        Segment segment;
        if (!take_segment(decoder, origin, &segment, error))
            return false;
        is_sorted &= *next == first || (*next)[-1].column <= segment.column;
        *(*next)++ = segment;
        if (decoder->at == decoder->end || *decoder->at == ';')
            break;
    }
    if (!is_sorted) {
        g_autoptr(GArray) line = g_array_new(FALSE, FALSE, sizeof(Segment));
        g_array_append_vals(line, first, (guint)(*next - first));
        g_array_sort_with_data(line, compare_columns, NULL);
        memcpy(first, line->data, line->len * sizeof(Segment));
    }
    return true;
}

static size_t count_segments(Span text)
{
    size_t count = 0;
    bool is_inside = false;
    for (size_t i = 0; i < text.length; i++) {
        bool was_inside = is_inside;
        is_inside = (text.start[i] != ',') & (text.start[i] != ';');
        count += is_inside & !was_inside;
    }
    return count;
}

bool mappings_decode(SourceMap *map, Span text, const Origin *origin, GError **error)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    guint before = map->segments->len;
    size_t count = count_segments(text);
    if (before + count > MAP_MAX_SEGMENTS)
        return error_set(error, "it has more than %d mappings, which is the limit", MAP_MAX_SEGMENTS);
    if (count > 100000 && !budget_has_memory(2 * (before + count) * sizeof(Segment)))
        return error_set(error, "there is not enough memory for its %zu mappings", before + count);
    /* One spare, so that there is an array to point into. */
    g_array_set_size(map->segments, before + (guint)count + 1);
    Segment *next = &g_array_index(map->segments, Segment, before);
    Decoder decoder = {
        .at = (const unsigned char *)text.start,
        .end = (const unsigned char *)text.start + text.length,
        .limits = {INT32_MAX, (int64_t)map->sources->len - origin->first_source - 1, INT32_MAX, INT32_MAX,
                   (int64_t)map->names->len - origin->first_name - 1},
    };
    memset(decoder.digits, NO_DIGIT, sizeof decoder.digits);
    for (uint8_t i = 0; alphabet[i]; i++)
        decoder.digits[(unsigned char)alphabet[i]] = i;
    while (decoder.at < decoder.end) {
        if (*decoder.at == ';') {
            decoder.at++;
            decoder.line++;
        } else if (!take_line(&decoder, origin, &next, error)) {
            g_prefix_error(error, "in \"mappings\", for line %" G_GINT64_FORMAT ", ", decoder.line + 1);
            return false;
        }
    }
    g_array_set_size(map->segments, before + (guint)count);
    return true;
}
