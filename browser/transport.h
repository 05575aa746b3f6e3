/* Carries whole DevTools messages, whatever frames them. Each wait ends at its deadline, or on Ctrl-C. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The largest body that a tab keeps, at six bytes of JSON for each control character in it. */
enum { TRANSPORT_MESSAGE_MAX = 800 * 1024 * 1024 };

typedef enum {
    TRANSPORT_OK,
    TRANSPORT_TIMEOUT,
    TRANSPORT_INTERRUPTED,
    TRANSPORT_CLOSED, /* by the peer, or by us after a message of over TRANSPORT_MESSAGE_MAX */
} TransportStatus;

/* Deadlines are on the clock of g_get_monotonic_time. */
typedef struct Transport Transport;
struct Transport {
    TransportStatus (*send)(Transport *transport, const char *text, gint64 deadline_us);

    /* The transport owns `*text`, which the caller may read and change until the next receive. */
    TransportStatus (*receive)(Transport *transport, char **text, gint64 deadline_us);

    void (*free)(Transport *transport);

    bool insists; /* a WebSocket's waits do not end on Ctrl-C */
};

/* Messages that each end in a NUL, as with --remote-debugging-pipe. Takes the stream socket `fd`. */
Transport *transport_pipe_new(int fd);

/* Text messages on the non-blocking socket `fd`, which it takes, and whose handshake is done. It stays usable after a
 * wait that was cut short. */
Transport *transport_websocket_new(int fd);

/* Waits for the poll `events` on `fd`. */
TransportStatus transport_await(int fd, short events, gint64 deadline_us, bool heeds_interrupt);

TransportStatus transport_write(int fd, const char *bytes, size_t size, gint64 deadline_us);
