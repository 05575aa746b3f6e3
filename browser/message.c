#include "browser/message.h"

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
