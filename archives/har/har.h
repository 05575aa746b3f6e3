/* A HAR, whoever wrote it, in one set of terms. It still holds every credential of the file. What har_read returns has
 * at least one entry, each with an http or https URL and a method that is a token; all other text is as untrusted as
 * the file.
 *
 * A Har owns all that it points to. No array is NULL. A time or size that the file does not give is NAN. */
#pragma once

#include "archives/archive.h"
#include "archives/har/limits.h"

/* The writers that mean something of their own by a field. */
typedef enum { HAR_STANDARD, HAR_FIREFOX, HAR_MITMPROXY, HAR_PLAYWRIGHT, HAR_REPRISE } HarDialect;

/* The steps of a request, in their order. Unlike the file's `connect`, tcp_ms never includes tls_ms. */
typedef struct {
    double blocked_ms, dns_ms, tcp_ms, tls_ms, send_ms, wait_ms, receive_ms;
} HarTimings;

typedef struct {
    bool from_client, binary;
    double at_ms; /* Unix time */
    GBytes *payload;
} HarMessage;

typedef struct {
    double started_ms; /* Unix time; that of the entry before it if it has none, or NAN */
    char *page_id;     /* or NULL */
    char *method;
    char *url;               /* without its fragment, and with http or https for ws or wss */
    const char *type;        /* DevTools' resource type; a constant */
    char *priority;          /* or NULL */
    char *initiator_url;     /* or NULL */
    GArray *request_headers; /* Header: all but the pseudo-headers, unchecked */
    SiteState *sent_cookies; /* the file's list of them; a domain or path that it does not give is NULL */
    GBytes *request_body;    /* NULL if the file lacks it */
    GBytes *partial_form;    /* then a multipart form without its files, or NULL */
    char *request_type;      /* or NULL */
    bool has_request_body;
    bool is_frame;      /* a document that is known to be a frame's */
    bool is_navigation; /* one that is known to be the tab's */

    int status;           /* 0 if no response came */
    char *failure;        /* the client's error, or NULL */
    const char *protocol; /* "http/1.0", "http/1.1", "h2", "h3" or NULL; a constant */
    GArray *headers;      /* as request_headers, with the content-type and location that the file has elsewhere */
    SiteState *set_cookies;
    double header_bytes, encoded_bytes, transfer_bytes; /* on the wire: the headers, the whole body, all that came */
    GBytes *body;                                       /* NULL if the file lacks it */
    const char *lack;                                   /* then why; a constant */
    bool may_be_encoded; /* `body` may still have its content-encoding, as a proxy can save it */
    bool relabelled;     /* it was text in another charset, and is now UTF-8 by its bytes and its content-type */

    bool from_cache; /* or from a service worker or a test's route: its times are not the network's */
    HarTimings timings;
    char *connection; /* equal for entries that are known to have shared one; or NULL */
    double tls_version;

    bool is_socket, has_messages;
    GArray *messages; /* HarMessage */
} HarEntry;

typedef struct {
    HarDialect dialect;
    GPtrArray *entries;     /* HarEntry *, in the file's order */
    GPtrArray *named_files; /* char *: the side files that were read although no hash names them */
    guint unreadable_count; /* entries with an http URL or a method that no client could send */
    uint64_t body_bytes;    /* of all entries */
} Har;

/* Reads a HAR, plain or gzipped, with the side files in its folder; or a zip of both. */
Har *har_read(const char *path, GError **error);

/* The same for a file's bytes, which need not outlive the result. It touches no file. */
Har *har_read_bytes(const void *data, size_t size, GError **error);

void har_free(Har *har);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Har, har_free)

/* The first value of a header, owned by `headers`; NULL if there is none. `name` is in lower case. */
const char *har_header(const GArray *headers, const char *name);
