#include "base/json.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { ESCAPE_BYTES = 6 };

/* The UTF-16 unit of the \uXXXX at `text`, or -1. */
static int escaped_unit(const char *text)
{
    if (text[0] != '\\' || text[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < ESCAPE_BYTES; i++) {
        if (!g_ascii_isxdigit(text[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(text[i]);
    }
    return unit;
}

static void replace_escapes(char *text, bool nul_too)
{
    static const char replacement[] = {'f', 'f', 'f', 'd'};
    for (char *at = strchr(text, '\\'); at && at[1]; at = strchr(at + 2, '\\')) {
        int unit = escaped_unit(at);
        if ((unit & ~0x3ff) == 0xd800 && (escaped_unit(at + ESCAPE_BYTES) & ~0x3ff) == 0xdc00)
            at += ESCAPE_BYTES;
        else if ((unit & ~0x7ff) == 0xd800 || (nul_too && unit == 0))
            memcpy(at + 2, replacement, sizeof replacement);
    }
}

json_t *json_parse_from_script(char *text, size_t flags, json_error_t *problem)
{
    json_error_t unasked;
    problem = problem ? problem : &unasked;
    replace_escapes(text, false);
    json_t *json = json_loads(text, flags | JSON_ALLOW_NUL, problem);
    if (json || json_error_code(problem) != json_error_null_byte_in_key)
        return json;
    replace_escapes(text, true);
    return json_loads(text, flags, problem);
}

const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

double json_number_at(const json_t *object, const char *key, double otherwise)
{
    const json_t *member = json_object_get(object, key);
    return json_is_number(member) ? json_number_value(member) : otherwise;
}

json_t *json_from_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *json_from_number(double value)
{
    double rounded = round(value * 1000) / 1000;
    if (!isfinite(rounded))
        return json_null();
    return rounded == floor(rounded) && fabs(rounded) < 0x1p53 ? json_integer((json_int_t)rounded) : json_real(rounded);
}

json_t *json_from_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; texts && i < texts->len; i++)
        json_array_append_new(array, json_from_text(texts->pdata[i]));
    return array;
}
