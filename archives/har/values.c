#include "archives/har/values.h"

#include <math.h>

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
    size_t digits = 0, padding = 0;
    for (size_t i = 0; i < text.length; i++) {
        char next = text.start[i];
        if (!padding && (g_ascii_isalnum(next) | (next == '+') | (next == '/')))
            digits++;
        else if (next == '=')
            padding++;
        else if (next != '\n' && next != '\r')
            return NULL;
    }
    size_t due = (4 - digits % 4) % 4;
    if (due == 3 || padding > due)
        return NULL;
    guchar *bytes = g_malloc(digits / 4 * 3 + 3);
    int state = 0;
    guint saved = 0;
    size_t size = g_base64_decode_step(text.start, text.length, bytes, &state, &saved);
    size += g_base64_decode_step("==", due - padding, bytes + size, &state, &saved);
    return g_bytes_new_take(bytes, size);
}
