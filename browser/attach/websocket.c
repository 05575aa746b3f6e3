#include "browser/transport.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>
#include <wslay/wslay.h>

/* wslay keeps what is half sent or half received, so a wait that is cut short leaves the connection usable. */
typedef struct {
    Transport transport;
    int fd;
    wslay_event_context_ptr framer;
    GQueue received; /* char * */
    char *handed_out;
} WebSocket;

static ssize_t tell_wslay(wslay_event_context_ptr framer, ssize_t moved)
{
    if (moved > 0)
        return moved;
    wslay_event_set_error(framer, moved < 0 && errno == EAGAIN ? WSLAY_ERR_WOULDBLOCK : WSLAY_ERR_CALLBACK_FAILURE);
    return -1;
}

static ssize_t on_read(wslay_event_context_ptr framer, uint8_t *bytes, size_t size, G_GNUC_UNUSED int flags, void *data)
{
    WebSocket *socket = data;
    /* Reading stops at a whole message, so that a flood cannot outlast a deadline. */
    errno = EAGAIN;
    return tell_wslay(framer, socket->received.length ? -1 : recv(socket->fd, bytes, size, MSG_DONTWAIT));
}

static ssize_t on_write(wslay_event_context_ptr framer, const uint8_t *bytes, size_t size, int flags, void *data)
{
    int more = flags & WSLAY_MSG_MORE ? MSG_MORE : 0;
    return tell_wslay(framer, send(((WebSocket *)data)->fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL | more));
}

static int on_mask(G_GNUC_UNUSED wslay_event_context_ptr framer, uint8_t *mask, size_t size, G_GNUC_UNUSED void *data)
{
    return getentropy(mask, size);
}

static void on_message(G_GNUC_UNUSED wslay_event_context_ptr framer, const struct wslay_event_on_msg_recv_arg *message,
                       void *data)
{
    if (message->opcode == WSLAY_TEXT_FRAME && message->msg_length)
        g_queue_push_tail(&((WebSocket *)data)->received, g_strndup((const char *)message->msg, message->msg_length));
}

static TransportStatus flush(WebSocket *socket, gint64 deadline_us)
{
    while (wslay_event_want_write(socket->framer)) {
        TransportStatus status = transport_await(socket->fd, POLLOUT, deadline_us, !socket->transport.insists);
        if (status != TRANSPORT_OK)
            return status;
        if (wslay_event_send(socket->framer) != 0)
            return TRANSPORT_CLOSED;
    }
    return TRANSPORT_OK;
}

static TransportStatus websocket_send(Transport *transport, const char *text, gint64 deadline_us)
{
    WebSocket *socket = (WebSocket *)transport;
    struct wslay_event_msg message = {WSLAY_TEXT_FRAME, (const uint8_t *)text, strlen(text)};
    return wslay_event_queue_msg(socket->framer, &message) == 0 ? flush(socket, deadline_us) : TRANSPORT_CLOSED;
}

static TransportStatus websocket_receive(Transport *transport, char **text, gint64 deadline_us)
{
    WebSocket *socket = (WebSocket *)transport;
    g_clear_pointer(&socket->handed_out, g_free);
    while (!socket->received.length) {
        TransportStatus status = wslay_event_want_read(socket->framer) ? flush(socket, deadline_us) : TRANSPORT_CLOSED;
        if (status == TRANSPORT_OK)
            status = transport_await(socket->fd, POLLIN, deadline_us, !transport->insists);
        if (status != TRANSPORT_OK)
            return status;
        if (wslay_event_recv(socket->framer) != 0)
            wslay_event_shutdown_read(socket->framer);
    }
    *text = socket->handed_out = g_queue_pop_head(&socket->received);
    return TRANSPORT_OK;
}

static void websocket_free(Transport *transport)
{
    WebSocket *socket = (WebSocket *)transport;
    wslay_event_context_free(socket->framer);
    close(socket->fd);
    g_queue_clear_full(&socket->received, g_free);
    g_free(socket->handed_out);
    g_free(socket);
}

Transport *transport_websocket_new(int fd)
{
    static const struct wslay_event_callbacks callbacks = {.recv_callback = on_read,
                                                           .send_callback = on_write,
                                                           .genmask_callback = on_mask,
                                                           .on_msg_recv_callback = on_message};
    WebSocket *socket = g_new0(WebSocket, 1);
    socket->transport = (Transport){.send = websocket_send, .receive = websocket_receive, .free = websocket_free};
    socket->fd = fd;
    if (wslay_event_context_client_init(&socket->framer, &callbacks, socket) != 0)
        g_error("out of memory");
    wslay_event_config_set_max_recv_msg_length(socket->framer, TRANSPORT_MESSAGE_MAX);
    return &socket->transport;
}
