/* The WebSockets of a page, its frames and its workers, gathered from DevTools' events into Load.sockets.
 *
 * Times are in microseconds on the clock of browser/wire.h, and NAN for what did not happen. A LoadSocket owns all that
 * it points to. */
#pragma once

#include "browser/devtools.h"
#include "browser/frames.h"
#include "browser/load.h"

/* Of one socket, both ways together. */
enum { SOCKET_MOST_MESSAGES = 20000, SOCKET_MOST_BYTES = 128 * 1000 * 1000 };

typedef struct {
    double at_us;
    bool binary;
    GBytes *payload;
    uint64_t wire_bytes; /* 0 if unknown */
} LoadMessage;

typedef enum {
    ENDING_NONE, /* it was still open, or the client closed it */
    ENDING_CLOSED,
    ENDING_DROPPED, /* without a close frame */
} Ending;

typedef struct {
    char *url;                          /* with http or https for ws or wss */
    char *key;                          /* sec-websocket-key; NULL if no handshake was sent */
    char *offered_protocols, *protocol; /* NULL if none */
    bool compressed, on_http2;
    int status; /* 0 if no response came, or it is not known */
    bool failed;
    uint32_t header_bytes;
    double sent_us, answered_us; /* of the handshake */
    GArray *sent, *received;     /* LoadMessage */
    uint64_t kept_bytes;
    bool cut_short; /* at the limits */
    Ending ending;  /* by the server; known only if `framed` */
    double ended_us;
    bool framed; /* its times are the network stack's; else a message's is when the page got to all of it */
} LoadSocket;

/* Appends one in which nothing has happened. The load owns it. */
LoadSocket *load_add_socket(Load *load, const char *url);

/* Takes a reference to `payload`, within the limits. */
void load_socket_add_message(LoadSocket *socket, bool from_client, double at_us, bool binary, GBytes *payload);

/* Gives the load's sockets the network stack's times, sizes and endings. */
void sockets_take_frames(Load *load, const FrameLog *log);

typedef struct Sockets Sockets;

/* `load` must outlive it. Payloads are kept in every load, as a message is told by them across loads. */
Sockets *sockets_new(Load *load);
void sockets_free(Sockets *sockets);

void sockets_note_event(Sockets *sockets, const DevtoolsEvent *event);
