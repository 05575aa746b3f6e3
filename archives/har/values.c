#include "archives/har/values.h"

#include <math.h>
#include <string.h>

static double in_range(double number)
{
    return number >= 0 && number < 1e15 ? number : NAN;
}

double har_number_in(const char *text)
{
    char *end = NULL;
    double number = text ? g_ascii_strtod(text, &end) : NAN;
    return text && end != text && !*end ? in_range(number) : NAN;
}

double har_number(const json_t *json)
{
    return json_is_number(json) ? in_range(json_number_value(json)) : har_number_in(json_string_value(json));
}

double har_number_at(const json_t *object, const char *key)
{
    return har_number(json_object_get(object, key));
}

const char *har_text_at(const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key);
    return text && *text ? text : NULL;
}

char *har_spell(const json_t *json)
{
    return json_is_number(json) ? g_strdup_printf("%.17g", json_number_value(json)) : g_strdup(json_string_value(json));
}

Span har_span(const json_t *json)
{
    return (Span){json_string_value(json), json_string_length(json)};
}

GBytes *har_decode_base64(Span text)
{
    /* GLib passes over what is not base64, and would make some bytes of any text. */
    g_autofree char *digits = g_strndup(text.start, text.length);
    size_t count = 0, padding = 0;
    for (size_t at = 0; at < text.length; at++) {
        size_t run = padding ? 0 : strspn(digits + at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/");
        count += run;
        if ((at += run) == text.length)
            break;
        if (!padding && (digits[at] == '-' || digits[at] == '_')) {
            digits[at] = digits[at] == '-' ? '+' : '/';
            count++;
        } else if (digits[at] == '=') {
            padding++;
        } else if (!g_ascii_isspace(digits[at])) {
            return NULL;
        }
    }
    size_t due = (4 - count % 4) % 4;
    if (due == 3 || padding > due)
        return NULL;
    guchar *bytes = g_malloc(count / 4 * 3 + 3);
    int state = 0;
    guint saved = 0;
    size_t size = g_base64_decode_step(digits, text.length, bytes, &state, &saved);
    size += g_base64_decode_step("==", due - padding, bytes + size, &state, &saved);
    return g_bytes_new_take(bytes, size);
}

GBytes *har_join_chunks(GBytes *body)
{
    size_t size;
    const char *at = g_bytes_get_data(body, &size);
    g_autoptr(GByteArray) joined = g_byte_array_new();
    for (const char *line_end; size && g_ascii_isxdigit(*at) && (line_end = memmem(at, size, "\r\n", 2));) {
        char *after;
        guint64 length = g_ascii_strtoull(at, &after, 16);
        const char *data = line_end + 2;
        size -= (size_t)(data - at);
        if (!strchr("\r; ", *after) || size < 2 || length > size - 2)
            return NULL;
        if (length == 0)
            return g_byte_array_free_to_bytes(g_steal_pointer(&joined));
        if (memcmp(data + length, "\r\n", 2) != 0)
            return NULL;
        g_byte_array_append(joined, (const guint8 *)data, (guint)length);
        at = data + length + 2;
        size -= length + 2;
    }
    return NULL;
}
