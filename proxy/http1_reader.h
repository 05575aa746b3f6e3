/* HTTP/1.1 requests from bytes. The only user of http-parser. */
#pragma once

#include "proxy/asked.h"

typedef struct Http1Reader Http1Reader;

typedef enum {
    HTTP1_MORE,    /* all the bytes were taken */
    HTTP1_HEAD,    /* the request's headers are whole */
    HTTP1_REQUEST, /* and now its body is too */
    HTTP1_MALFORMED,
    HTTP1_TOO_LARGE,
} Http1Event;

/* Valid from HTTP1_HEAD until the read after HTTP1_REQUEST. */
typedef struct {
    char *values[ASKED_COUNT];
    GByteArray *body; /* NULL if there is none */
    bool keeps_alive;
    bool is_absolute; /* its target was a whole URL, as for a proxy; the values have that taken apart */
    bool is_old;      /* HTTP/1.0, which has no chunks and no interim responses */
} Http1Request;

/* `scheme` is that of requests that name none. It must outlive the reader. */
Http1Reader *http1_reader_new(const char *scheme);
void http1_reader_free(Http1Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http1Reader, http1_reader_free)

/* Reads up to the next event, and sets `*used` to the bytes that it took. */
Http1Event http1_reader_read(Http1Reader *reader, const uint8_t *bytes, size_t length, size_t *used);

const Http1Request *http1_reader_request(const Http1Reader *reader);

/* Whether a request has begun and not ended. */
bool http1_reader_is_midway(const Http1Reader *reader);

/* How much it has read of the request that it holds. */
size_t http1_reader_held_bytes(const Http1Reader *reader);

/* Frees the body of a request that is whole, ahead of the next read. */
void http1_reader_drop_body(Http1Reader *reader);

/* Such as "Not Found"; "" for a status that has none. */
const char *http1_reason(int status);
