#include "browser/frames.h"

#include "browser/message.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KEY_LINE "Sec-WebSocket-Key: "

struct FrameLog {
    GHashTable *frames;  /* start time to a GArray of Frame */
    GHashTable *sources; /* track and start time to FramedSocket * */
    GHashTable *by_key;
};

FrameLog *frame_log_new(void)
{
    FrameLog log = {g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&log, sizeof log);
}

void frame_log_free(FrameLog *log)
{
    g_hash_table_unref(log->by_key);
    g_hash_table_unref(log->sources);
    g_hash_table_unref(log->frames);
    g_free(log);
}

/* Frames are logged under the handshake's request. That has ended by then, so they land on whichever track is free. */
static GArray *frames_of(FrameLog *log, const json_t *params)
{
    const char *start = message_text(params, "source_start_time");
    GArray *frames = g_hash_table_lookup(log->frames, start);
    if (!frames)
        g_hash_table_insert(log->frames, g_strdup(start), frames = g_array_new(FALSE, FALSE, sizeof(Frame)));
    return frames;
}

/* A source whose number is that of a thread is filed under that thread, and has no track. */
static FramedSocket *socket_of(FrameLog *log, const json_t *event, const json_t *params)
{
    g_autofree char *source =
        g_strdup_printf("%s %g %s", message_text(json_object_get(event, "id2"), "local"),
                        json_number_at(event, "tid", 0), message_text(params, "source_start_time"));
    FramedSocket *socket = g_hash_table_lookup(log->sources, source);
    if (!socket) {
        socket = g_memdup2(&(FramedSocket){NAN, NAN, 0, frames_of(log, params)}, sizeof *socket);
        g_hash_table_insert(log->sources, g_steal_pointer(&source), socket);
    }
    return socket;
}

static void note_request(FrameLog *log, const json_t *event, const json_t *params)
{
    const json_t *headers = json_object_get(params, "headers");
    for (size_t i = 0; i < json_array_size(headers); i++) {
        const char *line = json_string_value(json_array_get(headers, i));
        if (!line || !g_str_has_prefix(line, KEY_LINE))
            continue;
        FramedSocket *socket = socket_of(log, event, params);
        socket->sent_us = json_number_at(event, "ts", NAN);
        g_hash_table_insert(log->by_key, g_strdup(line + strlen(KEY_LINE)), socket);
    }
}

static void note_response(FrameLog *log, const json_t *event, const json_t *params)
{
    const char *line = json_string_value(json_array_get(json_object_get(params, "headers"), 0));
    if (!line || !strchr(line, ' '))
        return;
    FramedSocket *socket = socket_of(log, event, params);
    socket->answered_us = json_number_at(event, "ts", NAN);
    socket->status = (int)strtol(strchr(line, ' '), NULL, 10);
}

static void note_frame(FrameLog *log, const json_t *event, const json_t *params, bool from_client)
{
    Frame frame = {json_number_at(event, "ts", 0), from_client, (int)json_number_at(params, "opcode", 0),
                   (uint64_t)json_number_at(params, "payload_length", 0), message_flag(params, "reserved1")};
    g_array_append_val(frames_of(log, params), frame);
}

void frame_log_add(FrameLog *log, const json_t *events)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        const json_t *params = json_object_get(json_object_get(event, "args"), "params");
        const char *name = json_text_at(event, "name");
        if (g_strcmp0(name, "WEBSOCKET_RECV_FRAME_HEADER") == 0)
            note_frame(log, event, params, false);
        else if (g_strcmp0(name, "WEBSOCKET_SENT_FRAME_HEADER") == 0)
            note_frame(log, event, params, true);
        else if (g_strcmp0(name, "HTTP_TRANSACTION_SEND_REQUEST_HEADERS") == 0)
            note_request(log, event, params);
        else if (g_strcmp0(name, "HTTP_TRANSACTION_READ_RESPONSE_HEADERS") == 0)
            note_response(log, event, params);
    }
}

static int compare_frames(const void *left, const void *right)
{
    const Frame *a = left, *b = right;
    return (a->at_us > b->at_us) - (a->at_us < b->at_us);
}

const FramedSocket *frame_log_find(const FrameLog *log, const char *key)
{
    const FramedSocket *socket = g_hash_table_lookup(log->by_key, key);
    if (socket)
        g_array_sort(socket->frames, compare_frames);
    return socket;
}
