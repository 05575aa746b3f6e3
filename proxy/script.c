#include "proxy/script.h"

#include "proxy/deflate.h"
#include "proxy/heap.h"

/* What deflate can refer back to. A shorter message gains from those before it, and is compressed when it is sent. */
enum { WINDOW_BYTES = 32768 };

static void pack_tail(Line *line)
{
    const GArray *echoes = line->message->echoes;
    const Echo *last = echoes->len ? &g_array_index(echoes, Echo, echoes->len - 1) : NULL;
    size_t size, head_bytes = last ? last->offset_bytes + last->length_bytes : 0;
    const uint8_t *data = g_bytes_get_data(line->payload, &size);
    if (size - head_bytes < WINDOW_BYTES)
        return;
    line->tail_bytes = size - head_bytes;
    line->packed_tail = deflate_alone(data + head_bytes, line->tail_bytes);
}

Script *script_new(const Archive *archive, const Socket *socket, GError **error)
{
    g_autoptr(GBytes) body = socket->body ? archive_read_body(archive, socket->body, error) : g_bytes_new(NULL, 0);
    /* What is compressed of it grows in a buffer that doubles. */
    if (!body || (socket->compressed && !heap_check(socket->body_bytes, 2, error)))
        return NULL;
    Script *script = g_new(Script, 1);
    *script = (Script){archive, socket, g_new0(Line, socket->server_messages->len),
                       g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    for (guint i = 0; i <= socket->client_messages->len; i++)
        g_ptr_array_add(script->turns, g_ptr_array_new());
    for (guint i = 0; i < socket->server_messages->len; i++) {
        const ServerMessage *message = socket->server_messages->pdata[i];
        Line *line = &script->lines[i];
        *line = (Line){.message = message,
                       .index = i,
                       .payload = g_bytes_new_from_bytes(body, message->offset_bytes, message->length_bytes),
                       .compressed = socket->compressed && message->wire_bytes < message->length_bytes};
        if (line->compressed)
            pack_tail(line);
        g_ptr_array_add(script->turns->pdata[message->after + 1], line);
    }
    return script;
}

void script_free(Script *script)
{
    for (guint i = 0; i < script->socket->server_messages->len; i++) {
        g_bytes_unref(script->lines[i].payload);
        g_bytes_unref(script->lines[i].packed_tail);
    }
    g_free(script->lines);
    g_ptr_array_unref(script->turns);
    g_free(script);
}

const GPtrArray *script_lines_after(const Script *script, int after)
{
    return script->turns->pdata[after + 1];
}
