#include "base/interrupt.h"
#include "browser/transport.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_BYTES = 256 * 1024 };

/*  buffer: | handed out | searched, no NUL | not yet searched |
 *          0          start             searched             len      so each byte is searched and moved once. */
typedef struct {
    Transport transport;
    int fd;
    GByteArray *buffer;
    guint start, searched;
} Pipe;

static TransportStatus wait_until_ready(const Pipe *pipe, short events, gint64 deadline_us)
{
    for (;;) {
        gint64 left_ms = (deadline_us - g_get_monotonic_time() + 999) / 1000;
        struct pollfd waits[] = {{.fd = interrupt_fd(), .events = POLLIN}, {.fd = pipe->fd, .events = events}};
        int ready = poll(waits, G_N_ELEMENTS(waits), (int)CLAMP(left_ms, 0, G_MAXINT));
        if (ready > 0)
            return waits[0].revents ? TRANSPORT_INTERRUPTED : TRANSPORT_OK;
        if (ready == 0)
            return TRANSPORT_TIMEOUT;
        if (errno != EINTR)
            return TRANSPORT_CLOSED;
    }
}

static TransportStatus pipe_send(Transport *transport, const char *text, gint64 deadline_us)
{
    Pipe *pipe = (Pipe *)transport;
    for (const char *end = text + strlen(text) + 1; text < end;) {
        TransportStatus status = wait_until_ready(pipe, POLLOUT, deadline_us);
        if (status != TRANSPORT_OK)
            return status;
        ssize_t sent = send(pipe->fd, text, (size_t)(end - text), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN)
            return TRANSPORT_CLOSED;
        text += MAX(sent, 0);
    }
    return TRANSPORT_OK;
}

static TransportStatus read_more(Pipe *pipe, gint64 deadline_us)
{
    if (pipe->start)
        g_byte_array_remove_range(pipe->buffer, 0, pipe->start);
    pipe->start = 0;
    guint held = pipe->searched = pipe->buffer->len;
    TransportStatus status =
        held > TRANSPORT_MESSAGE_MAX ? TRANSPORT_CLOSED : wait_until_ready(pipe, POLLIN, deadline_us);
    if (status != TRANSPORT_OK)
        return status;
    g_byte_array_set_size(pipe->buffer, held + READ_BYTES);
    ssize_t got = recv(pipe->fd, pipe->buffer->data + held, READ_BYTES, MSG_DONTWAIT);
    bool open = got > 0 || (got < 0 && errno == EAGAIN);
    g_byte_array_set_size(pipe->buffer, held + (guint)MAX(got, 0));
    return open ? TRANSPORT_OK : TRANSPORT_CLOSED;
}

static TransportStatus pipe_receive(Transport *transport, char **text, gint64 deadline_us)
{
    Pipe *pipe = (Pipe *)transport;
    for (;;) {
        char *data = (char *)pipe->buffer->data;
        const char *end = memchr(data + pipe->searched, 0, pipe->buffer->len - pipe->searched);
        if (end) {
            *text = data + pipe->start;
            pipe->start = pipe->searched = (guint)(end + 1 - data);
            return TRANSPORT_OK;
        }
        TransportStatus status = read_more(pipe, deadline_us);
        if (status != TRANSPORT_OK)
            return status;
    }
}

static void pipe_free(Transport *transport)
{
    Pipe *pipe = (Pipe *)transport;
    close(pipe->fd);
    g_byte_array_unref(pipe->buffer);
    g_free(pipe);
}

Transport *transport_pipe_new(int fd)
{
    Pipe *pipe = g_new0(Pipe, 1);
    pipe->transport = (Transport){.send = pipe_send, .receive = pipe_receive, .free = pipe_free};
    pipe->fd = fd;
    pipe->buffer = g_byte_array_sized_new(READ_BYTES);
    return &pipe->transport;
}
