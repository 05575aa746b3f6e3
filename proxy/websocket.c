#include "proxy/websocket.h"

#include "proxy/deflate.h"
#include "proxy/limits.h"

#include <string.h>
#include <wslay/wslay.h>

enum { FRAME_KEEPING_BYTES = 64 };

typedef struct {
    Protocol protocol;
    Conversation *conversation;
    Deflate *deflate; /* NULL without compression */
    wslay_event_context_ptr frames;
    bool failed, dropped;
    size_t partial_bytes; /* of the message that is being received */
    size_t padding_bytes; /* of the message that is being sent */

    /* For the length of a call to wslay. */
    const uint8_t *input;
    size_t input_bytes;
    uint8_t *output;
    size_t room_bytes;
} WebSocket;

static ssize_t would_block(wslay_event_context_ptr frames)
{
    wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
    return -1;
}

static ssize_t give_input(wslay_event_context_ptr frames, uint8_t *buffer, size_t capacity, G_GNUC_UNUSED int flags,
                          void *data)
{
    WebSocket *socket = data;
    size_t length = MIN(capacity, socket->input_bytes);
    if (!length)
        return would_block(frames);
    memcpy(buffer, socket->input, length);
    socket->input += length;
    socket->input_bytes -= length;
    return (ssize_t)length;
}

static ssize_t take_output(wslay_event_context_ptr frames, const uint8_t *bytes, size_t size, G_GNUC_UNUSED int flags,
                           void *data)
{
    WebSocket *socket = data;
    size_t length = MIN(size, socket->room_bytes);
    if (!length)
        return would_block(frames);
    memcpy(socket->output, bytes, length);
    socket->output += length;
    socket->room_bytes -= length;
    return (ssize_t)length;
}

static void on_frame_start(G_GNUC_UNUSED wslay_event_context_ptr frames,
                           const struct wslay_event_on_frame_recv_start_arg *frame, void *data)
{
    /* wslay sets aside the whole frame at once, and keeps a message's frames apart until it is whole. */
    if (!wslay_is_ctrl_frame(frame->opcode))
        ((WebSocket *)data)->partial_bytes +=
            MIN(frame->payload_length, PROTOCOL_MOST_REQUEST_BYTES) + FRAME_KEEPING_BYTES;
}

static void on_message(wslay_event_context_ptr frames, const struct wslay_event_on_msg_recv_arg *message, void *data)
{
    WebSocket *socket = data;
    if (wslay_is_ctrl_frame(message->opcode))
        return;
    socket->partial_bytes = 0;
    g_autoptr(GBytes) payload =
        message->rsv & WSLAY_RSV1_BIT
            ? deflate_unpack(socket->deflate, message->msg, message->msg_length, PROTOCOL_MOST_REQUEST_BYTES)
            : g_bytes_new(message->msg, message->msg_length);
    if (payload) {
        conversation_hear(socket->conversation, message->opcode == WSLAY_BINARY_FRAME, payload);
        return;
    }
    wslay_event_shutdown_read(frames);
    wslay_event_queue_close(frames, WSLAY_CODE_MESSAGE_TOO_BIG, NULL, 0);
}

static bool receive(Protocol *protocol, const uint8_t *plain, size_t length)
{
    WebSocket *socket = (WebSocket *)protocol;
    socket->input = plain;
    socket->input_bytes = length;
    socket->failed |=
        wslay_event_recv(socket->frames) != 0 || wslay_event_get_queued_msg_count(socket->frames) > LIMIT_QUEUED_FRAMES;
    return !socket->failed;
}

static void wake(Protocol *protocol, int32_t id)
{
    conversation_wake(((WebSocket *)protocol)->conversation, id);
}

static void queue_line(WebSocket *socket, const Line *line, GBytes *payload)
{
    bool compressed = socket->deflate && line->compressed;
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(payload, &size);
    g_autoptr(GBytes) packed =
        compressed ? deflate_pack(socket->deflate, bytes, size - line->tail_bytes, line->packed_tail) : NULL;
    if (packed)
        bytes = g_bytes_get_data(packed, &size);
    socket->padding_bytes = line->message->wire_bytes - MIN(size, line->message->wire_bytes);
    struct wslay_event_msg message = {line->message->binary ? WSLAY_BINARY_FRAME : WSLAY_TEXT_FRAME, bytes, size};
    wslay_event_queue_msg_ex(socket->frames, &message, compressed ? WSLAY_RSV1_BIT : WSLAY_RSV_NONE);
}

/* wslay gets one message at a time, as it lets a close overtake whatever is queued. */
static void queue_next(WebSocket *socket)
{
    g_autoptr(GBytes) payload = NULL;
    const Line *line = conversation_next(socket->conversation, &payload);
    const SocketEnd *end = conversation_end(socket->conversation);
    if (line)
        queue_line(socket, line, payload);
    else if (end && end->abrupt)
        socket->dropped = true;
    else if (end)
        wslay_event_queue_close(socket->frames, WSLAY_CODE_NORMAL_CLOSURE, NULL, 0);
}

static Filled fill(Protocol *protocol, uint8_t *record, size_t capacity)
{
    WebSocket *socket = (WebSocket *)protocol;
    bool was_midway = wslay_event_want_write(socket->frames);
    Filled filled = {0};
    socket->output = record;
    socket->room_bytes = capacity;
    while (socket->room_bytes && !socket->failed && !wslay_event_get_close_sent(socket->frames)) {
        if (!wslay_event_want_write(socket->frames))
            queue_next(socket);
        if (!wslay_event_want_write(socket->frames))
            break;
        socket->failed = wslay_event_send(socket->frames) != 0;
        if (wslay_event_want_write(socket->frames))
            break;
        was_midway = false;
        filled.padding_bytes += socket->padding_bytes;
        socket->padding_bytes = 0;
    }
    filled.length = capacity - socket->room_bytes;
    filled.is_bulk = was_midway;
    return filled;
}

static bool is_over(const Protocol *protocol)
{
    const WebSocket *socket = (const WebSocket *)protocol;
    return socket->failed || socket->dropped ||
           (wslay_event_get_close_sent(socket->frames) && !wslay_event_want_read(socket->frames));
}

static Backlog backlog(const Protocol *protocol)
{
    const WebSocket *socket = (const WebSocket *)protocol;
    return (Backlog){.held_bytes = socket->partial_bytes + wslay_event_get_queued_msg_length(socket->frames)};
}

static void free_socket(Protocol *protocol)
{
    WebSocket *socket = (WebSocket *)protocol;
    wslay_event_context_free(socket->frames);
    g_clear_pointer(&socket->deflate, deflate_free);
    conversation_free(socket->conversation);
    g_free(socket);
}

Protocol *websocket_new(const ProtocolOptions *options, Conversation *conversation)
{
    static const struct wslay_event_callbacks callbacks = {.recv_callback = give_input,
                                                           .send_callback = take_output,
                                                           .on_frame_recv_start_callback = on_frame_start,
                                                           .on_msg_recv_callback = on_message};
    WebSocket *socket = g_new0(WebSocket, 1);
    socket->protocol = (Protocol){
        .receive = receive, .wake = wake, .fill = fill, .is_over = is_over, .backlog = backlog, .free = free_socket};
    socket->conversation = conversation;
    if (wslay_event_context_server_init(&socket->frames, &callbacks, socket) != 0)
        g_error("wslay is out of memory");
    wslay_event_config_set_max_recv_msg_length(socket->frames, PROTOCOL_MOST_REQUEST_BYTES);
    if (conversation_is_compressed(conversation)) {
        socket->deflate = deflate_new();
        wslay_event_config_set_allowed_rsv_bits(socket->frames, WSLAY_RSV1_BIT);
    }
    conversation_start(conversation, options);
    return &socket->protocol;
}
