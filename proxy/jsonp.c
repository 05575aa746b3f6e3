#include "proxy/jsonp.h"

#include <stdbool.h>
#include <string.h>

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$';
}

GBytes *jsonp_rename(GBytes *reply, const char *recorded, const char *asked)
{
    size_t size, length = strlen(recorded);
    const char *start = g_bytes_get_data(reply, &size);
    if (!size || !length)
        return g_bytes_ref(reply);
    const char *end = start + size, *done = start;
    GString *renamed = g_string_sized_new(size);
    /* A guard such as "typeof cb === 'function' &&" comes before the call. What follows the call's name is data. */
    bool called = false;
    for (const char *at = start; !called && (at = memmem(at, (size_t)(end - at), recorded, length)); at += length) {
        const char *after = at + length;
        if ((at > start && is_word_byte(at[-1])) || (after < end && is_word_byte(*after)))
            continue;
        g_string_append(g_string_append_len(renamed, done, at - done), asked);
        done = after;
        while (after < end && g_ascii_isspace(*after))
            after++;
        called = after < end && *after == '(';
    }
    return g_string_free_to_bytes(g_string_append_len(renamed, done, end - done));
}
