/* One client's socket, with the link between it and TLS. The link carries only counts; the bytes wait here.
 *
 *   socket --> travelling --(flow up)----> arrived --> TLS --> protocol
 *   socket <-- due <--------(flow down)--- sealed <--- TLS <-- protocol, a record whenever the flow has room
 *
 * A record falls due when its last byte has crossed the link: a browser can use no part of one. The "records" of
 * plain HTTP are as short as two packets.
 *
 * A client that ends its input may still wait for its answers, or may be gone. Only a write tells which, so it gets
 * what is owed to it unless that takes long to begin. */
#pragma once

#include "proxy/connections.h"
#include "proxy/entrance.h"

typedef struct {
    /* Kept by connections.c. */
    GList place, stirred_place;
    int64_t active_ns;    /* when a byte was last read or written */
    size_t counted_bytes; /* its part of Connections.held_bytes */
    bool stirred, was_active;

    Connections *all;
    int socket;
    struct event *readable, *writable, *silent;
    struct evbuffer *travelling, *arrived, *sealed, *due;
    GQueue marks;          /* Mark *, of what is in `sealed` */
    size_t marked_bytes;   /* how much of `sealed` they cover */
    uint64_t arrived_upto; /* the flow's count of what has left `travelling` */
    uint64_t metered_upto; /* and of what has come down */
    Entrance *entrance;
    Tls *tls;           /* the entrance's; NULL for plain HTTP */
    Protocol *protocol; /* NULL until the handshake is done */
    Route route;
    Prompt prompt;
    guint alarm_count; /* of those that are still to come */
    bool routed, greeted, reading, starved;
    bool input_ended, is_browser;
    bool finished; /* it is over once all that it has said is with the client */
    bool over;
} Connection;

/* Takes over the socket. It joins Connections.stirred whenever it needs a flush. */
Connection *connection_new(Connections *connections, int socket, int64_t now_ns);
void connection_free(Connection *connection);

/* Writes what is due. False if it is then to be freed. */
bool connection_flush(Connection *connection);

/* The memory that it takes because of what its client has sent, or has not read. */
size_t connection_held_bytes(const Connection *connection);

/* Whether nothing will happen until the client goes on with its handshake or its request. */
bool connection_awaits_client(const Connection *connection);
