/* Carries whole DevTools messages, whatever frames them. Each wait ends at its deadline, or on Ctrl-C. */
#pragma once

#include <glib.h>

enum { TRANSPORT_MESSAGE_MAX = 512 * 1024 * 1024 };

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
};

/* Messages that each end in a NUL, as with --remote-debugging-pipe. Takes the stream socket `fd`. */
Transport *transport_pipe_new(int fd);
