#include "proxy/jsonp.h"

#include "archives/rewrite.h"

#include <string.h>

/* A guard names the callback once or twice. */
enum { MOST_RENAMED = 100 };

static bool is_word_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$';
}

GBytes *jsonp_rename(GBytes *reply, const char *recorded, const char *asked, GArray *pauses)
{
    size_t size, length = strlen(recorded);
    const char *start = g_bytes_get_data(reply, &size);
    if (!size || !length)
        return g_bytes_ref(reply);
    const char *end = start + size;
    Rewrite rewrite = {.text = reply, .pauses = pauses};
    /* A guard such as "typeof cb === 'function' &&" comes before the call. What follows the call's name is data. */
    bool called = false;
    guint renamed = 0;
    for (const char *at = start;
         !called && renamed < MOST_RENAMED && (at = memmem(at, (size_t)(end - at), recorded, length)); at += length) {
        const char *after = at + length;
        if ((at > start && is_word_byte(at[-1])) || (after < end && is_word_byte(*after)))
            continue;
        rewrite_replace(&rewrite, (size_t)(at - start), length, asked);
        renamed++;
        while (after < end && g_ascii_isspace(*after))
            after++;
        called = after < end && *after == '(';
    }
    return rewrite_finish(&rewrite);
}
