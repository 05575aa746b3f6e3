/* A recorded WebSocket: what the client said, as salted hashes, and what the server said after each of those messages.
 * A Socket owns all that it points to. */
#pragma once

#include "archives/archive.h"

enum {
    SOCKET_OPENED = 101, /* the status of a handshake that worked */
    SOCKET_OPENING = -1, /* ServerMessage.after, for a message that followed no client message */
};

typedef struct {
    char *hash;              /* of its bytes; the key if it holds a credential, so that no guess can be tested */
    char *key;               /* of its fields but the loose ones; NULL if it has no fields */
    GPtrArray *loose_fields; /* char *: hashed names of the fields that do not say what is asked, such as an id */
    bool binary;
    bool by_order; /* it may differ from load to load in a way that loose_fields does not cover */
} ClientMessage;

typedef struct {
    int after;       /* the index of a client message, or SOCKET_OPENING */
    double delay_ms; /* from that message's arrival, free of network time */
    bool is_answer;  /* it is known to answer that message, and did not merely follow it */
    bool binary;
    uint64_t offset_bytes, length_bytes; /* its place in the socket's body */
    uint64_t wire_bytes;                 /* its payload as sent; 0 if unknown */
    GArray *echoes;                      /* Echo, with offsets into the message */
} ServerMessage;

/* How the server ended the conversation, once it had said all else. */
typedef struct {
    bool happened;
    bool abrupt; /* without a close frame */
    int after;
    double delay_ms;
} SocketEnd;

typedef struct {
    char *url;  /* with http or https for ws or wss, after request_scrub_url */
    int status; /* SOCKET_OPENED, that of a refusal, or 0 if it failed */
    double server_ms;
    uint32_t header_bytes; /* 0 if unknown */
    char *protocol_hash;   /* of the chosen subprotocol, which may be a token; NULL if there was none */
    int protocol_index;    /* its place among those offered */
    bool compressed;       /* by permessage-deflate */

    GPtrArray *client_messages; /* ClientMessage *, in order */
    GPtrArray *server_messages; /* ServerMessage *, in order */
    SocketEnd end;
    char *body; /* the hash of the server's payloads, end to end; NULL if it sent none */
    uint64_t body_bytes;
} Socket;

/* Each appends an empty one, which its parent owns. */
Socket *archive_add_socket(Archive *archive);
ClientMessage *socket_add_client_message(Socket *socket);
ServerMessage *socket_add_server_message(Socket *socket);

void socket_free(Socket *socket);

/* The names in a sec-websocket-protocol header, which may be NULL. The caller frees them. */
char **socket_split_protocols(const char *offered);

/* The salted hash of a subprotocol or other text. The caller frees it. */
char *socket_hash_name(const Archive *archive, const char *name);
