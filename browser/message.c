#include "browser/message.h"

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

json_t *message_parse(char *text)
{
    replace_escapes(text, false);
    json_error_t problem;
    json_t *message = json_loads(text, JSON_ALLOW_NUL, &problem);
    if (message || json_error_code(&problem) != json_error_null_byte_in_key)
        return message;
    replace_escapes(text, true);
    return json_loads(text, 0, NULL);
}

const char *message_text(const json_t *object, const char *key)
{
    const char *text = json_text_at(object, key);
    return text ? text : "";
}

bool message_says(const json_t *object, const char *key, const char *text)
{
    return g_strcmp0(json_text_at(object, key), text) == 0;
}

bool message_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

const char *message_header(const json_t *headers, const char *name)
{
    for (void *at = json_object_iter((json_t *)headers); at; at = json_object_iter_next((json_t *)headers, at))
        if (g_ascii_strcasecmp(json_object_iter_key(at), name) == 0)
            return json_string_value(json_object_iter_value(at));
    return NULL;
}
