/* What Chrome's network stack saw, read from its net log: when each read of each socket returned, and what it held.
 * These are the only true times of a download; DevTools' own events reach us in batches.
 *
 * Times are in microseconds on Chrome's monotonic clock, which is also the clock of DevTools' network timestamps,
 * and NAN for what did not happen. A WireLog owns all that it points to, and keeps no header. */
#pragma once

#include "base/json.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double at_us;
    uint32_t bytes;
} WireChunk;

typedef struct {
    char *origin;                            /* that it was made for; NULL if unknown */
    double dns_us;                           /* how long the lookup that preceded it took; NAN if there was none */
    double connect_start_us, connect_end_us; /* NAN if it was already open */
    double hello_us;                         /* when the ClientHello left */
    uint32_t hello_bytes;
    double verify_us;        /* how long the certificate check took */
    double secure_us;        /* when the handshake ended */
    double tls_version;      /* 1.2 or 1.3; NAN if there was no handshake */
    double settings_trip_us; /* from our HTTP/2 settings to their acknowledgement, which no application delays */
    bool resumed;
    bool http2;
    bool http3;           /* a QUIC session: it connects and shakes hands at once, and its reads are packets */
    uint32_t max_streams; /* 0 if the server named no limit */
    GArray *reads;        /* WireChunk: bytes from the socket */
    GArray *records;      /* WireChunk: plaintext from TLS */
} WireConnection;

/* What the browser asked of an HTTP/2 stream's priority: with its request, and at each change. */
typedef struct {
    double at_us;
    int weight;
    uint32_t parent_stream;
} WirePriority;

typedef struct {
    char *method;
    char *url;
    WireConnection *connection; /* one of the log's; NULL if unknown */
    uint32_t stream;            /* 0 unless HTTP/2 */
    int status;
    double sent_us, headers_us;
    double hints_us;       /* of the first 103 Early Hints; headers_us is of the final response */
    uint64_t upload_bytes; /* of its body */
    bool complete;
    bool retried;       /* Chrome itself sent it again, as after a stale connection: the page saw only that one */
    GArray *priorities; /* WirePriority */
    GArray *data;       /* WireChunk: the encoded body */
    GArray *encoded;    /* WireChunk: the same as the decoder took it; empty if it has no content encoding */
    GArray *decoded;    /* WireChunk: the decoded body */
} WireRequest;

typedef struct {
    GPtrArray *connections; /* WireConnection * */
    GPtrArray *requests;    /* WireRequest *, in the order sent; only those that were */
} WireLog;

/* Gathers the events of a trace with the category "netlog", as they come in Tracing.dataCollected. */
typedef struct WireReader WireReader;

WireReader *wire_reader_new(void);
void wire_reader_add(WireReader *reader, const json_t *events);

/* Frees the reader. */
WireLog *wire_reader_finish(WireReader *reader);

WireLog *wire_log_new(void);
WireConnection *wire_log_add_connection(WireLog *log);
WireRequest *wire_log_add_request(WireLog *log, const char *method, const char *url);
void wire_log_free(WireLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WireLog, wire_log_free)
