/* The server's end of a connection. An archive describes one and the link model takes one, so it stands below both. */
#pragma once

#include <stdint.h>

typedef enum { CONGESTION_CUBIC, CONGESTION_BBR } CongestionKind;

/* The order in which a server sends the bodies that are ready on one connection. */
typedef enum {
    ORDER_PRIORITY,
    ORDER_FIRST_PRIORITY, /* as nginx: by the priority of the request, in shares, deaf to later changes */
    ORDER_ARRIVAL,        /* whole bodies, as they become ready */
    ORDER_INTERLEAVED,    /* a frame of each in turn */
} Order;

typedef struct {
    int64_t rtt_ns;
    uint32_t initial_window;
    CongestionKind congestion;
    Order order;
    uint64_t send_buffer_bytes;     /* unsent bytes that it commits to... */
    uint32_t buffer_grows_at;       /* ...until its window has this many segments; then Linux's growing buffer */
    uint32_t record_bytes;          /* plaintext in a TLS record... */
    uint64_t records_grow_at_bytes; /* ...until it has written this much; then 16 kB */
} Peer;
