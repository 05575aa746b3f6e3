/* A trace does not carry the ids by which the net log's sources name each other. It does keep the order of events, and
 * the network stack has one thread, so sources are joined by what happens next:
 *
 *   connect job --its next TCP_CONNECT--> socket <--the TLS read just before its frames-- HTTP/2 session
 *   request --the next HEADERS with its method and URL--> session      (HTTP/2)
 *   request --the next write--> socket                                 (HTTP/1.1)
 */
#include "browser/wire.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A connect job, socket, session or request of the net log. */
typedef struct {
    char *identity; /* its type and start time; a later source may take over its track */
    double first_us;
    WireConnection *connection; /* a socket's own, or a session's */
    double verify_start_us;
    GHashTable *streams; /* a session's: stream id -> WireRequest * */
    char *method, *url;  /* a request's current hop */
    WireRequest *request;
    bool filtered; /* its body has a content encoding */
} Source;

struct WireReader {
    WireLog *log;
    GPtrArray *sources;
    GHashTable *tracks; /* track id -> its current Source */
    GHashTable *unsent; /* "METHOD URL" -> GQueue of WireRequest * that wait for their HEADERS frame */
    const Source *last_job;
    WireConnection *last_decrypted;
    WireRequest *writing; /* an HTTP/1.1 request that waits for its write */
};

typedef struct {
    Source *source;
    const json_t *params;
    double at_us;
} Event;

static void add_chunk(GArray *chunks, const Event *event, double bytes)
{
    if (bytes > 0)
        g_array_append_val(chunks, ((WireChunk){event->at_us, (uint32_t)bytes}));
}

static double byte_count(const Event *event)
{
    return json_number_at(event->params, "byte_count", 0);
}

static WireConnection *socket_of(WireReader *reader, const Event *event)
{
    if (!event->source->connection)
        event->source->connection = wire_log_add_connection(reader->log);
    return event->source->connection;
}

static void on_connect(WireReader *reader, const Event *event)
{
    event->source->connection = NULL;
    if (reader->last_job)
        socket_of(reader, event)->dns_us = event->at_us - reader->last_job->first_us;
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
        connection->hello_bytes = (uint32_t)byte_count(event);
    }
    if (reader->writing)
        reader->writing->connection = connection;
    reader->writing = NULL;
}

static void on_read(WireReader *reader, const Event *event)
{
    add_chunk(socket_of(reader, event)->reads, event, byte_count(event));
}

static void on_decrypted(WireReader *reader, const Event *event)
{
    reader->last_decrypted = socket_of(reader, event);
    add_chunk(reader->last_decrypted->records, event, byte_count(event));
}

static void on_session_frame(WireReader *reader, const Event *event)
{
    if (!event->source->connection && reader->last_decrypted) {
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
    source->request = wire_log_add_request(reader->log, source->method, source->url);
    source->request->sent_us = event->at_us;
    return source->request;
}

static void on_http1_request(WireReader *reader, const Event *event)
{
    reader->writing = begin_request(reader, event);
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

static void on_priority(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    GHashTable *streams = event->source->streams;
    WireRequest *request = streams ? g_hash_table_lookup(streams, GUINT_TO_POINTER(stream_id(event))) : NULL;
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

static void on_response_frame(WireReader *reader, const Event *event)
{
    on_session_frame(reader, event);
    GHashTable *streams = event->source->streams;
    WireRequest *request = streams ? g_hash_table_lookup(streams, GUINT_TO_POINTER(stream_id(event))) : NULL;
    if (request && !request->status) /* a later frame replaces an interim response's time, but trailers do not */
        request->headers_us = event->at_us;
}

static void on_response(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    WireRequest *request = event->source->request;
    const char *line = json_string_value(json_array_get(json_object_get(event->params, "headers"), 0));
    if (!request || !line || !strchr(line, ' '))
        return;
    request->status = (int)strtol(strchr(line, ' '), NULL, 10);
    request->complete = true;
    if (isnan(request->headers_us))
        request->headers_us = event->at_us;
}

/* A stream's window shrinks as its bytes are decrypted, whether or not the page is reading them. */
static void on_window(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    if (event->source->request)
        add_chunk(event->source->request->data, event, -json_number_at(event->params, "delta", 0));
}

static void on_encoded(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    WireRequest *request = event->source->request;
    event->source->filtered = true;
    if (request && !request->stream)
        add_chunk(request->data, event, byte_count(event));
}

static void on_decoded(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    WireRequest *request = event->source->request;
    if (!request)
        return;
    add_chunk(request->decoded, event, byte_count(event));
    if (!request->stream && !event->source->filtered)
        add_chunk(request->data, event, byte_count(event));
}

static void on_cancelled(G_GNUC_UNUSED WireReader *reader, const Event *event)
{
    if (event->source->request)
        event->source->request->complete = false;
}

static const struct {
    const char *name;
    bool at_end; /* the end of a span; its start has the parameters of both */
    void (*handle)(WireReader *reader, const Event *event);
} handlers[] = {
    {"SOCKET_BYTES_RECEIVED", false, on_read},
    {"SSL_SOCKET_BYTES_RECEIVED", false, on_decrypted},
    {"HTTP2_STREAM_UPDATE_RECV_WINDOW", false, on_window},
    {"URL_REQUEST_JOB_BYTES_READ", false, on_encoded},
    {"URL_REQUEST_JOB_FILTERED_BYTES_READ", false, on_decoded},
    {"SOCKET_BYTES_SENT", false, on_write},
    {"TCP_CONNECT", false, on_connect},
    {"TCP_CONNECT_ATTEMPT", false, on_attempt},
    {"TCP_CONNECT_ATTEMPT", true, on_connected},
    {"SSL_CONNECT", false, on_handshake},
    {"SSL_CONNECT", true, on_secure},
    {"CERT_VERIFIER_REQUEST", false, on_verify},
    {"CERT_VERIFIER_REQUEST", true, on_verified},
    {"HTTP2_SESSION_RECV_SETTING", false, on_setting},
    {"HTTP2_SESSION_SEND_HEADERS", false, on_headers_frame},
    {"HTTP2_SESSION_RECV_HEADERS", false, on_response_frame},
    {"HTTP2_STREAM_SEND_PRIORITY", false, on_priority},
    {"URL_REQUEST_START_JOB", false, on_hop},
    {"HTTP_TRANSACTION_SEND_REQUEST_HEADERS", false, on_http1_request},
    {"HTTP_TRANSACTION_HTTP2_SEND_REQUEST_HEADERS", false, on_http2_request},
    {"HTTP_TRANSACTION_READ_RESPONSE_HEADERS", false, on_response},
    {"CANCELLED", false, on_cancelled},
};

static void free_source(void *data)
{
    Source *source = data;
    g_free(source->identity);
    g_free(source->method);
    g_free(source->url);
    g_clear_pointer(&source->streams, g_hash_table_unref);
    g_free(source);
}

static Source *source_of(WireReader *reader, const json_t *json)
{
    const char *track = json_text_at(json_object_get(json, "id2"), "local");
    const json_t *args = json_object_get(json, "args");
    const char *type = json_text_at(args, "source_type");
    const char *start = json_text_at(json_object_get(args, "params"), "source_start_time");
    Source *source = track ? g_hash_table_lookup(reader->tracks, track) : NULL;
    if (!track || !type)
        return source;
    g_autofree char *identity = g_strconcat(type, start, NULL);
    if (!source || !g_str_equal(source->identity, identity)) {
        source = g_new0(Source, 1);
        source->identity = g_steal_pointer(&identity);
        source->first_us = json_number_at(json, "ts", NAN);
        g_ptr_array_add(reader->sources, source);
        g_hash_table_insert(reader->tracks, g_strdup(track), source);
    }
    if (g_str_has_suffix(type, "CONNECT_JOB"))
        reader->last_job = source;
    return source;
}

WireReader *wire_reader_new(void)
{
    WireReader *reader = g_new0(WireReader, 1);
    reader->log = wire_log_new();
    reader->sources = g_ptr_array_new_with_free_func(free_source);
    reader->tracks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    reader->unsent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    return reader;
}

void wire_reader_add(WireReader *reader, const json_t *events)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *json = json_array_get(events, i);
        const char *name = json_text_at(json, "name");
        Event event = {source_of(reader, json), json_object_get(json_object_get(json, "args"), "params"),
                       json_number_at(json, "ts", NAN)};
        bool at_end = g_strcmp0(json_text_at(json, "ph"), "e") == 0;
        for (size_t h = 0; name && event.source && h < G_N_ELEMENTS(handlers); h++) {
            if (handlers[h].at_end == at_end && g_str_equal(handlers[h].name, name)) {
                handlers[h].handle(reader, &event);
                break;
            }
        }
    }
}

static void set_connection(G_GNUC_UNUSED void *stream, void *request, void *connection)
{
    ((WireRequest *)request)->connection = connection;
}

static int compare_sent(const void *left, const void *right)
{
    double a = (*(WireRequest *const *)left)->sent_us, b = (*(WireRequest *const *)right)->sent_us;
    return (a > b) - (a < b);
}

WireLog *wire_reader_finish(WireReader *reader)
{
    for (guint i = 0; i < reader->sources->len; i++) {
        const Source *source = reader->sources->pdata[i];
        if (source->streams)
            g_hash_table_foreach(source->streams, set_connection, source->connection);
    }
    WireLog *log = reader->log;
    g_ptr_array_sort(log->requests, compare_sent);
    g_hash_table_unref(reader->unsent);
    g_hash_table_unref(reader->tracks);
    g_ptr_array_unref(reader->sources);
    g_free(reader);
    return log;
}
