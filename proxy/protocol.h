/* The server's end of HTTP/2, HTTP/1.1 or a WebSocket, with no I/O: plaintext goes in, and comes out one record at a
 * time. What fills a record is decided only when the record is asked for. */
#pragma once

#include "proxy/asked.h"
#include "shaper/scheduler.h"

enum { PROTOCOL_MOST_REQUEST_BYTES = 64 << 20 /* of bodies at once on a connection; past it a request fails */ };

typedef struct {
    size_t length;        /* 0 if there is nothing to send */
    size_t padding_bytes; /* what the real server's bytes in it took beyond ours */
    bool is_bulk;         /* it holds only the middle of a long body */
} Filled;

typedef struct {
    size_t held_bytes; /* of requests */
    bool is_midway;    /* the client has begun a request and not ended it */
    bool is_at_rest;   /* HTTP/1.1 between requests: a new protocol could take its place */
} Backlog;

typedef struct Conversation Conversation;

typedef struct Protocol Protocol;
struct Protocol {
    /* False if the connection is beyond use. */
    bool (*receive)(Protocol *protocol, const uint8_t *plain, size_t length);

    /* The alarm with that id is due. */
    void (*wake)(Protocol *protocol, int32_t id);

    /* Fills `record` with what is to be sent next. */
    Filled (*fill)(Protocol *protocol, uint8_t *record, size_t capacity);

    /* No more records are taken for now, because the send buffer is full. May be NULL. */
    void (*rest)(Protocol *protocol);

    /* Whether it has failed, or has said all that it will. */
    bool (*is_over)(const Protocol *protocol);

    Backlog (*backlog)(const Protocol *protocol);

    void (*free)(Protocol *protocol);
};

typedef struct {
    Order order;
    uint32_t max_streams;
    const char *scheme;    /* of the connection */
    const char *authority; /* of an HTTP/1.0 request that names none; may be NULL */
    Prompt *prompt;        /* unless NULL, it is set before each call of `answer` */
    bool closes;           /* after each HTTP/1.1 response */
    Conversation *(*converse)(void *owner, const SiteRequest *request); /* NULL for a miss */
    void (*answer)(void *owner, const SiteRequest *request, SiteResponse *response);
    /* Asks for a wake after a delay. If NULL, nothing waits: server times and pauses are skipped. */
    void (*set_alarm)(void *owner, int64_t delay_us, int32_t id);
    void *owner;
} ProtocolOptions;
