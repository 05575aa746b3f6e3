#include "archives/rewrite.h"

/* A pause inside a part that was replaced moves to its end. */
static void copy_up_to(Rewrite *rewrite, size_t end_bytes)
{
    for (; rewrite->pauses && rewrite->moved_count < rewrite->pauses->len; rewrite->moved_count++) {
        Pause *pause = &g_array_index(rewrite->pauses, Pause, rewrite->moved_count);
        if (pause->offset_bytes > end_bytes)
            break;
        pause->offset_bytes = rewrite->out->len + pause->offset_bytes - MIN(pause->offset_bytes, rewrite->copied_bytes);
    }
    const char *text = g_bytes_get_data(rewrite->text, NULL);
    g_string_append_len(rewrite->out, text + rewrite->copied_bytes, (gssize)(end_bytes - rewrite->copied_bytes));
}

void rewrite_replace(Rewrite *rewrite, size_t offset_bytes, size_t length_bytes, const char *replacement)
{
    if (!rewrite->out)
        rewrite->out = g_string_sized_new(g_bytes_get_size(rewrite->text));
    copy_up_to(rewrite, offset_bytes);
    g_string_append(rewrite->out, replacement);
    rewrite->copied_bytes = offset_bytes + length_bytes;
}

GBytes *rewrite_finish(Rewrite *rewrite)
{
    if (!rewrite->out)
        return g_bytes_ref(rewrite->text);
    copy_up_to(rewrite, g_bytes_get_size(rewrite->text));
    return g_string_free_to_bytes(g_steal_pointer(&rewrite->out));
}
