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

static TransportStatus pipe_send(Transport *transport, const char *text, gint64 deadline_us)
{
    return transport_write(((Pipe *)transport)->fd, text, strlen(text) + 1, deadline_us);
}

static TransportStatus read_more(Pipe *pipe, gint64 deadline_us)
{
    if (pipe->start)
        g_byte_array_remove_range(pipe->buffer, 0, pipe->start);
    pipe->start = 0;
    guint held = pipe->searched = pipe->buffer->len;
    TransportStatus status =
        held > TRANSPORT_MESSAGE_MAX ? TRANSPORT_CLOSED : transport_await(pipe->fd, POLLIN, deadline_us, true);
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
