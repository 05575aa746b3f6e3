/* A trace does not carry the ids by which the net log's sources name each other. But the network stack has one
 * thread, so with the events in order of time, sources are joined by what happens next:
 *
 *   connect job --its next TCP_CONNECT--> socket <--the TLS read just before its frames-- HTTP/2 session
 *   request --the next HEADERS with its method and URL--> session      (HTTP/2)
 *   request --the next write--> socket                                 (HTTP/1.1)
 *   request --the next HEADERS--> QUIC session                         (HTTP/3)
 */
#include "browser/wire_events.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void add_chunk(GArray *chunks, const Event *event, double bytes)
{
    if (bytes > 0)
        g_array_append_val(chunks, ((WireChunk){event->at_us, (uint32_t)bytes}));
}

static WireConnection *socket_of(WireReader *reader, const Event *event)
{
    if (!event->source->connection)
        event->source->connection = wire_log_add_connection(reader->log);
    return event->source->connection;
}

void wire_events_note_job(WireReader *reader, const Event *event)
{
    reader->last_job = event->source;
}

/* A group is named as in "pm/https://a.test:8443 <https://site.test cross_site>". */
static void on_job_created(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    const char *group = json_text_at(event->params, "group_id"), *origin = group ? strstr(group, "http") : NULL;
    if (origin && !event->source->url)
        event->source->url = g_strndup(origin, strcspn(origin, " "));
}

static void on_connect(WireReader *reader, const Event *event)
{
    event->source->connection = NULL;
    if (!reader->last_job)
        return;
    socket_of(reader, event)->dns_us = event->at_us - reader->last_job->first_us;
    socket_of(reader, event)->origin = g_strdup(reader->last_job->url);
}

static void on_attempt(WireReader *reader, const Event *event)
{
    socket_of(reader, event)->connect_start_us = event->at_us;
}

static void on_connected(WireReader *reader, const Event *event)
{
    socket_of(reader, event)->connect_end_us = event->at_us;
}

static void on_handshake(WireReader *reader, const Event *event)
{
    WireConnection *connection = socket_of(reader, event);
    connection->tls_version = g_strcmp0(json_text_at(event->params, "version"), "TLS 1.2") == 0 ? 1.2 : 1.3;
    connection->resumed = json_is_true(json_object_get(event->params, "is_resumed"));
}

static void on_secure(WireReader *reader, const Event *event)
{
    socket_of(reader, event)->secure_us = event->at_us;
}

static void on_verify(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    event->source->verify_start_us = event->at_us;
}

static void on_verified(WireReader *reader, const Event *event)
{
    socket_of(reader, event)->verify_us = event->at_us - event->source->verify_start_us;
}

static void on_write(WireReader *reader, const Event *event)
{
    WireConnection *connection = socket_of(reader, event);
    if (!isnan(connection->tls_version) && isnan(connection->hello_us)) {
        connection->hello_us = event->at_us;
        connection->hello_bytes = (uint32_t)event->bytes;
    }
    if (reader->writing)
        reader->writing->connection = connection;
    reader->writing = NULL;
}

static void on_read(WireReader *reader, const Event *event)
{
    add_chunk(socket_of(reader, event)->reads, event, event->bytes);
}

static void on_decrypted(WireReader *reader, const Event *event)
{
    reader->last_decrypted = socket_of(reader, event);
    add_chunk(reader->last_decrypted->records, event, event->bytes);
}

static void on_session_frame(WireReader *reader, const Event *event)
{
    if (!event->source->connection && reader->last_decrypted && !reader->last_decrypted->http2) {
        event->source->connection = reader->last_decrypted;
        reader->last_decrypted->http2 = true;
    }
}

static void on_setting(WireReader *reader, const Event *event)
{
    on_session_frame(reader, event);
    const char *id = json_text_at(event->params, "id");
    if (event->source->connection && id && strstr(id, "MAX_CONCURRENT_STREAMS"))
        event->source->connection->max_streams = (uint32_t)MIN(json_number_at(event->params, "value", 0), G_MAXINT32);
}

static void on_settings_sent(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    event->source->settings_sent_us = event->at_us;
}

static void on_settings_acknowledged(WireReader *reader, const Event *event)
{
    on_session_frame(reader, event);
    if (event->source->connection && event->source->settings_sent_us > 0)
        event->source->connection->settings_trip_us = event->at_us - event->source->settings_sent_us;
}

static void on_hop(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    Source *source = event->source;
    g_free(source->method);
    g_free(source->url);
    source->method = g_strdup(json_text_at(event->params, "method"));
    const char *url = json_text_at(event->params, "url");
    source->url = url ? g_strndup(url, strcspn(url, "#")) : NULL;
    source->request = NULL;
    source->filtered = false;
}

static WireRequest *begin_request(WireReader *reader, const Event *event)
{
    Source *source = event->source;
    if (!source->method || !source->url)
        return NULL;
    if (source->request)
        source->request->retried = true;
    source->request = wire_log_add_request(reader->log, source->method, source->url);
    source->request->sent_us = event->at_us;
    return source->request;
}

static void on_http1_request(WireReader *reader, const Event *event)
{
    reader->writing = begin_request(reader, event);
}

static void on_quic_session(WireReader *reader, const Event *event)
{
    event->source->connection = NULL;
    socket_of(reader, event)->tls_version = 1.3;
}

static void on_packet_sent(WireReader *reader, const Event *event)
{
    WireConnection *connection = socket_of(reader, event);
    if (!isnan(connection->tls_version) && isnan(connection->connect_start_us))
        connection->connect_start_us = event->at_us;
}

static void on_packet(WireReader *reader, const Event *event)
{
    WireConnection *connection = socket_of(reader, event);
    if (!isnan(connection->connect_start_us) && isnan(connection->connect_end_us))
        connection->connect_end_us = event->at_us;
    add_chunk(connection->reads, event, json_number_at(event->params, "size", 0));
}

static void on_http3_request(WireReader *reader, const Event *event)
{
    reader->writing_http3 = begin_request(reader, event);
}

static void on_http3_frame(WireReader *reader, const Event *event)
{
    socket_of(reader, event)->http3 = true;
    if (reader->writing_http3)
        reader->writing_http3->connection = event->source->connection;
    reader->writing_http3 = NULL;
}

/* What a request and its HEADERS frame have in common: the pseudo-headers. */
static GQueue *unsent_like(WireReader *reader, const Event *event)
{
    g_autoptr(GString) key = g_string_new(NULL);
    const json_t *headers = json_object_get(event->params, "headers");
    for (size_t i = 0; i < json_array_size(headers); i++) {
        const char *line = json_string_value(json_array_get(headers, i));
        if (line && *line == ':')
            g_string_append(key, line);
    }
    GQueue *queue = g_hash_table_lookup(reader->unsent, key->str);
    if (!queue)
        g_hash_table_insert(reader->unsent, g_strdup(key->str), queue = g_queue_new());
    return queue;
}

static void on_http2_request(WireReader *reader, const Event *event)
{
    WireRequest *request = begin_request(reader, event);
    if (request)
        g_queue_push_tail(unsent_like(reader, event), request);
}

static uint32_t stream_id(const Event *event)
{
    return (uint32_t)json_number_at(event->params, "stream_id", 0);
}

static WireRequest *request_on_stream(const Event *event)
{
    GHashTable *streams = event->source->streams;
    return streams ? g_hash_table_lookup(streams, GUINT_TO_POINTER(stream_id(event))) : NULL;
}

static void on_upload(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    WireRequest *request = event->source->streams ? request_on_stream(event) : event->source->request;
    if (request)
        request->upload_bytes +=
            (uint64_t)json_number_at(event->params, "size", json_number_at(event->params, "length", 0));
}

static void on_priority(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    WireRequest *request = request_on_stream(event);
    if (!request)
        return;
    WirePriority priority = {event->at_us, (int)json_number_at(event->params, "weight", 16),
                             (uint32_t)json_number_at(event->params, "parent_stream_id", 0)};
    g_array_append_val(request->priorities, priority);
}

static void on_headers_frame(WireReader *reader, const Event *event)
{
    WireRequest *request = g_queue_pop_head(unsent_like(reader, event));
    if (!request)
        return;
    request->stream = stream_id(event);
    request->sent_us = event->at_us;
    if (!event->source->streams)
        event->source->streams = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(event->source->streams, GUINT_TO_POINTER(request->stream), request);
    on_priority(reader, event);
}

/* From "HTTP/1.1 200 OK" or ":status: 200". */
static int status_of(const Event *event)
{
    const char *line = json_string_value(json_array_get(json_object_get(event->params, "headers"), 0));
    return line && strchr(line, ' ') ? (int)strtol(strchr(line, ' '), NULL, 10) : 0;
}

/* The first of each counts: trailers follow a response, and a request hears of a frame later than its session. */
static void time_headers(WireRequest *request, const Event *event)
{
    int status = status_of(event);
    if (status == 103)
        request->hints_us = fmin(request->hints_us, event->at_us);
    else if (status / 100 != 1)
        request->headers_us = fmin(request->headers_us, event->at_us);
}

static void on_response_frame(WireReader *reader, const Event *event)
{
    on_session_frame(reader, event);
    WireRequest *request = request_on_stream(event);
    if (request)
        time_headers(request, event);
}

static void on_response(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    WireRequest *request = event->source->request;
    if (!request)
        return;
    time_headers(request, event);
    if (status_of(event) >= 200) {
        request->status = status_of(event);
        request->complete = true;
    }
}

/* A stream's window shrinks as its bytes are decrypted, whether or not the page is reading them. */
static void on_window(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    if (event->source->request)
        add_chunk(event->source->request->data, event, event->bytes);
}

/* Without HTTP/2's windows, bytes show only as the page's side takes them, which for a document waits for a renderer.
 * They came no later than the connection's last read. */
static void add_taken(WireRequest *request, const Event *event)
{
    const GArray *reads = request->connection ? request->connection->reads : NULL;
    double at_us = reads && reads->len ? g_array_index(reads, WireChunk, reads->len - 1).at_us : event->at_us;
    if (!request->stream && event->bytes > 0)
        g_array_append_val(request->data, ((WireChunk){fmax(at_us, request->headers_us), (uint32_t)event->bytes}));
}

static void on_encoded(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    WireRequest *request = event->source->request;
    event->source->filtered = true;
    if (!request)
        return;
    add_chunk(request->encoded, event, event->bytes);
    add_taken(request, event);
}

static void on_decoded(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    WireRequest *request = event->source->request;
    if (!request)
        return;
    add_chunk(request->decoded, event, event->bytes);
    if (!event->source->filtered)
        add_taken(request, event);
}

static void on_cancelled(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    if (event->source->request)
        event->source->request->complete = false;
}

static const struct {
    const char *name;
    bool at_end; /* the end of a span; its start has the parameters of both */
    Handler *handle;
} handlers[] = {
    {"SOCKET_BYTES_RECEIVED", false, on_read},
    {"SSL_SOCKET_BYTES_RECEIVED", false, on_decrypted},
    {"HTTP2_STREAM_UPDATE_RECV_WINDOW", false, on_window},
    {"URL_REQUEST_JOB_BYTES_READ", false, on_encoded},
    {"URL_REQUEST_JOB_FILTERED_BYTES_READ", false, on_decoded},
    {"SOCKET_BYTES_SENT", false, on_write},
    {"SOCKET_POOL_CONNECT_JOB_CREATED", false, on_job_created},
    {"TCP_CONNECT", false, on_connect},
    {"TCP_CONNECT_ATTEMPT", false, on_attempt},
    {"TCP_CONNECT_ATTEMPT", true, on_connected},
    {"SSL_CONNECT", false, on_handshake},
    {"SSL_CONNECT", true, on_secure},
    {"CERT_VERIFIER_REQUEST", false, on_verify},
    {"CERT_VERIFIER_REQUEST", true, on_verified},
    {"HTTP2_SESSION_RECV_SETTING", false, on_setting},
    {"HTTP2_SESSION_SEND_SETTINGS", false, on_settings_sent},
    {"HTTP2_SESSION_RECV_SETTINGS_ACK", false, on_settings_acknowledged},
    {"HTTP2_SESSION_SEND_HEADERS", false, on_headers_frame},
    {"HTTP2_SESSION_RECV_HEADERS", false, on_response_frame},
    {"HTTP2_SESSION_SEND_DATA", false, on_upload},
    {"HTTP_TRANSACTION_SEND_REQUEST_BODY", false, on_upload},
    {"HTTP2_STREAM_SEND_PRIORITY", false, on_priority},
    {"URL_REQUEST_START_JOB", false, on_hop},
    {"HTTP_TRANSACTION_SEND_REQUEST_HEADERS", false, on_http1_request},
    {"HTTP_TRANSACTION_HTTP2_SEND_REQUEST_HEADERS", false, on_http2_request},
    {"HTTP_TRANSACTION_READ_RESPONSE_HEADERS", false, on_response},
    {"HTTP_TRANSACTION_READ_EARLY_HINTS_RESPONSE_HEADERS", false, on_response},
    {"HTTP_TRANSACTION_QUIC_SEND_REQUEST_HEADERS", false, on_http3_request},
    {"HTTP3_HEADERS_SENT", false, on_http3_frame},
    {"QUIC_SESSION", false, on_quic_session},
    {"QUIC_SESSION_PACKET_SENT", false, on_packet_sent},
    {"QUIC_SESSION_PACKET_RECEIVED", false, on_packet},
    {"CANCELLED", false, on_cancelled},
};

Handler *wire_events_handler(const char *name, bool at_end)
{
    for (size_t i = 0; i < G_N_ELEMENTS(handlers); i++)
        if (handlers[i].at_end == at_end && g_str_equal(handlers[i].name, name))
            return handlers[i].handle;
    return NULL;
}
