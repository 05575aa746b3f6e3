#include "browser/transport.h"

#include "base/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

TransportStatus transport_await(int fd, short events, gint64 deadline_us, bool heeds_interrupt)
{
    for (;;) {
        gint64 left_ms = (deadline_us - g_get_monotonic_time() + 999) / 1000;
        struct pollfd waits[] = {{.fd = heeds_interrupt ? interrupt_fd() : -1, .events = POLLIN},
                                 {.fd = fd, .events = events}};
        int ready = poll(waits, G_N_ELEMENTS(waits), (int)CLAMP(left_ms, 0, G_MAXINT));
        if (ready > 0)
            return waits[0].revents ? TRANSPORT_INTERRUPTED : TRANSPORT_OK;
        if (ready == 0)
            return TRANSPORT_TIMEOUT;
        if (errno != EINTR)
            return TRANSPORT_CLOSED;
    }
}

TransportStatus transport_write(int fd, const char *bytes, size_t size, gint64 deadline_us)
{
    for (const char *end = bytes + size; bytes < end;) {
        TransportStatus status = transport_await(fd, POLLOUT, deadline_us, true);
        if (status != TRANSPORT_OK)
            return status;
        ssize_t sent = send(fd, bytes, (size_t)(end - bytes), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN)
            return TRANSPORT_CLOSED;
        bytes += MAX(sent, 0);
    }
    return TRANSPORT_OK;
}
