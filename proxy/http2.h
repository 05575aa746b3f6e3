/* The server's end of an HTTP/2 connection, with no I/O: plaintext goes in, and comes out one record at a time. Which
 * stream fills a record is decided only when the record is asked for. */
#pragma once

#include "proxy/site.h"
#include "shaper/scheduler.h"

enum { HTTP2_MOST_REQUEST_BYTES = 64 << 20 /* of bodies at once on a connection; past it a stream is reset */ };

typedef struct Http2 Http2;

typedef struct {
    Order order;
    uint32_t max_streams;
    void (*answer)(void *owner, const SiteRequest *request, SiteResponse *response);
    /* Asks for http2_wake after a delay. If NULL, nothing waits: server times and pauses are skipped. */
    void (*set_alarm)(void *owner, int64_t delay_us, int32_t stream);
    void *owner;
} Http2Options;

Http2 *http2_new(const Http2Options *options);
void http2_free(Http2 *http2);

/* False if the connection is beyond use. */
bool http2_receive(Http2 *http2, const uint8_t *plain, size_t length);

void http2_wake(Http2 *http2, int32_t id);

typedef struct {
    size_t length;        /* 0 if there is nothing to send */
    size_t padding_bytes; /* what the real server's headers in it took beyond ours */
    bool is_bulk;         /* it holds only the middle of a long body */
} Filled;

/* Fills `record` with what is to be sent next. */
Filled http2_fill(Http2 *http2, uint8_t *record, size_t capacity);

/* Call when no more records are taken for now, because the send buffer is full. */
void http2_rest(Http2 *http2);

/* Whether it has failed, or both ends have said all that they will. */
bool http2_is_over(const Http2 *http2);
