/* What clients may ask of the server. Each limit is above what a browser does; docs/clients.md states them. A
 * connection's request bodies have theirs in protocol.h, and its streams are the recorded server's. */
#pragma once

enum {
    LIMIT_CONNECTIONS = 4096,
    LIMIT_HELD_BYTES = 256 << 20,    /* in the buffers of all connections together */
    LIMIT_UNREAD_BYTES = 4 << 20,    /* each way on a connection; past it the sender has to wait */
    LIMIT_STALL_S = 120,             /* of silence within a handshake or a request, or on a new connection */
    LIMIT_HEAD_BYTES = 256 << 10,    /* as much as Chrome would send */
    LIMIT_PIPELINED_BYTES = 1 << 20, /* of HTTP/1.1 requests sent ahead of their turn */
    LIMIT_CONTINUATIONS = 32,        /* frames after one of headers */
    LIMIT_QUEUED_FRAMES = 10000,     /* that a client has provoked and not read */
    LIMIT_HOST_BYTES = 255,

    /* Past these, what was remembered is forgotten, and made again when needed. */
    LIMIT_CERTIFICATES = 1024,
    LIMIT_HOSTS = 10000,
    LIMIT_PARKED_ROUTES = 16, /* of one proxy connection */
};
