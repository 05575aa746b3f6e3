#include "proxy/http2.h"

#include "proxy/asked.h"
#include "proxy/delivery.h"
#include "proxy/limits.h"
#include "proxy/pool.h"
#include "shaper/link.h"

#include <nghttp2/nghttp2.h>
#include <string.h>

enum { UPLOAD_WINDOW_BYTES = 16 << 20, LEAST_FRAME_BYTES = 64, FIELD_OVERHEAD_BYTES = 32 /* RFC 9113, 6.5.2 */ };

typedef struct {
    GList place; /* in Http2.streams */
    Turn turn;
    nghttp2_rcbuf *fields[ASKED_COUNT];
    GByteArray *request_body;
    size_t head_bytes, field_bytes; /* of all its headers, and of those in `fields` */
    Delivery delivery;

    int32_t id;
    bool has_turn, refused, is_whole;
    bool deferred; /* nghttp2 will not ask for its data until told */
} Stream;

typedef struct {
    Protocol protocol;
    ProtocolOptions options;
    nghttp2_session *session;
    Pool pool;
    Stream *latest; /* looked up last, or NULL */
    Scheduler scheduler;
    GQueue streams;
    size_t request_bytes, field_bytes;
    guint partial_count; /* of the streams whose request is not whole */
    guint continuations; /* in a row */
    guint resets; /* since a record was last taken. nghttp2's own limit ends in a GOAWAY, which may never be read */
    bool failed;

    /* The record being filled. */
    uint8_t *record;
    size_t room_bytes;
    size_t padding_bytes, bulk_bytes;
    const uint8_t *rest; /* of a frame that did not fit in the last one; nghttp2 owns it */
    size_t rest_bytes;
} Http2;

static Stream *stream_of(Http2 *http2, int32_t id)
{
    if (!http2->latest || http2->latest->id != id)
        http2->latest = id ? nghttp2_session_get_stream_user_data(http2->session, id) : NULL;
    return http2->latest;
}

static const char *field(const Stream *stream, Asked name)
{
    return stream->fields[name] ? (const char *)nghttp2_rcbuf_get_buf(stream->fields[name]).base : NULL;
}

static void drop_request_body(Http2 *http2, Stream *stream)
{
    if (stream->request_body)
        http2->request_bytes -= stream->request_body->len;
    g_clear_pointer(&stream->request_body, g_byte_array_unref);
}

static void free_stream(Http2 *http2, Stream *stream)
{
    if (stream->has_turn)
        scheduler_remove(&http2->scheduler, &stream->turn);
    g_queue_unlink(&http2->streams, &stream->place);
    for (Asked name = 0; name < ASKED_COUNT; name++)
        nghttp2_rcbuf_decref(stream->fields[name]);
    http2->field_bytes -= stream->field_bytes;
    http2->partial_count -= !stream->is_whole;
    drop_request_body(http2, stream);
    delivery_clear(&stream->delivery);
    http2->latest = NULL;
    pool_give(&http2->pool, stream);
}

static void update_readiness(Http2 *http2, Stream *stream)
{
    if (stream && stream->has_turn)
        scheduler_set_ready(&http2->scheduler, &stream->turn,
                            delivery_available_bytes(&stream->delivery) &&
                                nghttp2_session_get_stream_remote_window_size(http2->session, stream->id) > 0);
}

static ssize_t offer_data(G_GNUC_UNUSED nghttp2_session *session, G_GNUC_UNUSED int32_t id,
                          G_GNUC_UNUSED uint8_t *buffer, size_t most_bytes, uint32_t *flags,
                          nghttp2_data_source *source, void *data)
{
    Http2 *http2 = data;
    Stream *stream = source->ptr;
    if (scheduler_next(&http2->scheduler) != stream || http2->room_bytes <= FRAME_HEADER_BYTES) {
        stream->deferred = true;
        return NGHTTP2_ERR_DEFERRED;
    }
    size_t length =
        MIN(MIN(most_bytes, delivery_available_bytes(&stream->delivery)), http2->room_bytes - FRAME_HEADER_BYTES);
    *flags = NGHTTP2_DATA_FLAG_NO_COPY | (delivery_ends_after(&stream->delivery, length) ? NGHTTP2_DATA_FLAG_EOF : 0);
    return (ssize_t)length;
}

/* Returns where they go. */
static uint8_t *take_room(Http2 *http2, size_t length)
{
    http2->record += length;
    http2->room_bytes -= length;
    return http2->record - length;
}

static void put(Http2 *http2, const uint8_t *bytes, size_t length)
{
    memcpy(take_room(http2, length), bytes, length);
}

static int put_data(G_GNUC_UNUSED nghttp2_session *session, G_GNUC_UNUSED nghttp2_frame *frame, const uint8_t *header,
                    size_t length, nghttp2_data_source *source, void *data)
{
    Http2 *http2 = data;
    Stream *stream = source->ptr;
    put(http2, header, FRAME_HEADER_BYTES);
    delivery_send(&stream->delivery, take_room(http2, length), length);
    if (delivery_is_bulk(&stream->delivery))
        http2->bulk_bytes += FRAME_HEADER_BYTES + length;
    http2->latest = stream;
    scheduler_sent(&http2->scheduler, &stream->turn, length);
    scheduler_set_ready(&http2->scheduler, &stream->turn, delivery_available_bytes(&stream->delivery));
    return NGHTTP2_ERR_PAUSE; /* so that fill decides anew who is next */
}

static nghttp2_nv name_value(const char *name, const char *value, uint8_t flags)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), flags};
}

static void submit_headers(Http2 *http2, Stream *stream, int status, const Header *given, size_t count)
{
    const char digits[] = {(char)('0' + status / 100 % 10), (char)('0' + status / 10 % 10), (char)('0' + status % 10),
                           '\0'};
    nghttp2_nv few[16];
    g_autofree nghttp2_nv *many = count < G_N_ELEMENTS(few) ? NULL : g_new(nghttp2_nv, count + 1);
    nghttp2_nv *headers = many ? many : few;
    headers[0] = name_value(":status", digits, NGHTTP2_NV_FLAG_NO_COPY_NAME);
    /* What was made for this answer alone goes with its stream, which a reset may close before the frame is sent. */
    uint8_t flags = stream->delivery.response.held ? 0 : NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE;
    for (size_t i = 0; i < count; i++)
        headers[i + 1] = name_value(given[i].name, given[i].value, flags);
    nghttp2_data_provider provider = {{.ptr = stream}, offer_data};
    http2->failed |= (status == EARLY_HINTS
                          ? nghttp2_submit_headers(http2->session, 0, stream->id, NULL, headers, count + 1, NULL)
                          : nghttp2_submit_response(http2->session, stream->id, headers, count + 1,
                                                    delivery_ends_after(&stream->delivery, 0) ? NULL : &provider)) != 0;
}

static void take_step(Http2 *http2, Stream *stream)
{
    const SiteResponse *response = &stream->delivery.response;
    Step step = delivery_step(&stream->delivery);
    if (step == STEP_HINTS)
        submit_headers(http2, stream, EARLY_HINTS, response->hints, response->hint_count);
    else if (step == STEP_HEADERS && response->status)
        submit_headers(http2, stream, response->status, response->headers, response->header_count);
    else if (step == STEP_HEADERS)
        http2->failed |= nghttp2_submit_rst_stream(http2->session, 0, stream->id, NGHTTP2_INTERNAL_ERROR) != 0;
    update_readiness(http2, stream);
}

static void await_step(Http2 *http2, Stream *stream)
{
    while (!http2->options.set_alarm && delivery_delay_us(&stream->delivery) >= 0)
        take_step(http2, stream);
    if (http2->options.set_alarm && delivery_delay_us(&stream->delivery) >= 0)
        http2->options.set_alarm(http2->options.owner, delivery_delay_us(&stream->delivery), stream->id);
}

static void answer(Http2 *http2, Stream *stream)
{
    GByteArray *received = stream->request_body;
    g_autoptr(GBytes) body = received ? g_bytes_new_static(received->data, received->len) : NULL;
    const char *values[ASKED_COUNT];
    for (Asked name = 0; name < ASKED_COUNT; name++)
        values[name] = field(stream, name);
    http2->partial_count--;
    stream->is_whole = true;
    if (http2->options.prompt)
        *http2->options.prompt = asked_prompt(values);
    SiteRequest request;
    if (asked_request(values, body, &request))
        http2->options.answer(http2->options.owner, &request, &stream->delivery.response);
    drop_request_body(http2, stream);
    await_step(http2, stream);
}

static void wake(Protocol *protocol, int32_t id)
{
    Http2 *http2 = (Http2 *)protocol;
    Stream *stream = stream_of(http2, id);
    if (!stream)
        return;
    take_step(http2, stream);
    await_step(http2, stream);
}

static Turn *parent_turn(Http2 *http2, const nghttp2_priority_spec *priority)
{
    Stream *parent = priority->exclusive ? stream_of(http2, priority->stream_id) : NULL;
    return parent && parent->has_turn ? &parent->turn : NULL;
}

static void take_turn(Http2 *http2, Stream *stream, const nghttp2_headers *frame)
{
    const char *stated = field(stream, ASKED_PRIORITY) ? strstr(field(stream, ASKED_PRIORITY), "u=") : NULL;
    int urgency = stated && g_ascii_isdigit(stated[2])      ? stated[2] - '0'
                  : frame->hd.flags & NGHTTP2_FLAG_PRIORITY ? scheduler_urgency_of_weight(frame->pri_spec.weight)
                                                            : URGENCY_USUAL;
    scheduler_add(&http2->scheduler, &stream->turn, stream, urgency, parent_turn(http2, &frame->pri_spec));
    stream->has_turn = true;
}

static int on_begin_frame(G_GNUC_UNUSED nghttp2_session *session, const nghttp2_frame_hd *header, void *data)
{
    Http2 *http2 = data;
    http2->continuations = header->type == NGHTTP2_CONTINUATION ? http2->continuations + 1 : 0;
    http2->resets += header->type == NGHTTP2_RST_STREAM;
    bool is_flood = http2->continuations > LIMIT_CONTINUATIONS || http2->resets > LIMIT_QUEUED_FRAMES;
    return is_flood ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    Http2 *http2 = data;
    if (frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;
    Stream *stream = http2->latest = pool_take(&http2->pool, sizeof(Stream));
    if (!stream)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    *stream = (Stream){.id = frame->hd.stream_id, .place.data = stream};
    http2->partial_count++;
    g_queue_push_tail_link(&http2->streams, &stream->place);
    return nghttp2_session_set_stream_user_data(session, stream->id, stream);
}

static int on_header(G_GNUC_UNUSED nghttp2_session *session, const nghttp2_frame *frame, nghttp2_rcbuf *name,
                     nghttp2_rcbuf *value, G_GNUC_UNUSED uint8_t flags, void *data)
{
    Http2 *http2 = data;
    Stream *stream = stream_of(http2, frame->hd.stream_id);
    if (!stream)
        return 0;
    nghttp2_vec text = nghttp2_rcbuf_get_buf(name);
    size_t value_bytes = nghttp2_rcbuf_get_buf(value).len;
    stream->head_bytes += text.len + value_bytes + FIELD_OVERHEAD_BYTES;
    if (stream->head_bytes > LIMIT_HEAD_BYTES) {
        stream->refused = true;
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE; /* which resets the stream */
    }
    Asked known = asked_by_name((const char *)text.base, text.len);
    if (known != ASKED_COUNT && !stream->fields[known]) {
        nghttp2_rcbuf_incref(stream->fields[known] = value);
        stream->field_bytes += value_bytes;
        http2->field_bytes += value_bytes;
    }
    return 0;
}

static int on_request_data(nghttp2_session *session, G_GNUC_UNUSED uint8_t flags, int32_t id, const uint8_t *bytes,
                           size_t length, void *data)
{
    Http2 *http2 = data;
    Stream *stream = stream_of(http2, id);
    if (!stream || stream->refused)
        return 0;
    if (http2->request_bytes + length > PROTOCOL_MOST_REQUEST_BYTES) {
        stream->refused = true;
        drop_request_body(http2, stream);
        return nghttp2_submit_rst_stream(session, 0, id, NGHTTP2_ENHANCE_YOUR_CALM);
    }
    if (!stream->request_body)
        stream->request_body = g_byte_array_new();
    g_byte_array_append(stream->request_body, bytes, (guint)length);
    http2->request_bytes += length;
    return 0;
}

static int on_frame(G_GNUC_UNUSED nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    Http2 *http2 = data;
    Stream *stream = stream_of(http2, frame->hd.stream_id);
    uint8_t type = frame->hd.type;
    if (type == NGHTTP2_SETTINGS) /* it may have changed every stream's window */
        for (GList *place = http2->streams.head; place; place = place->next)
            update_readiness(http2, place->data);
    if (!stream || stream->refused)
        return 0;
    if (type == NGHTTP2_WINDOW_UPDATE)
        update_readiness(http2, stream);
    if (type == NGHTTP2_PRIORITY && stream->has_turn)
        scheduler_change(&http2->scheduler, &stream->turn, scheduler_urgency_of_weight(frame->priority.pri_spec.weight),
                         parent_turn(http2, &frame->priority.pri_spec));
    if (type == NGHTTP2_HEADERS && !stream->has_turn)
        take_turn(http2, stream, &frame->headers);
    if ((type == NGHTTP2_HEADERS || type == NGHTTP2_DATA) && frame->hd.flags & NGHTTP2_FLAG_END_STREAM &&
        !stream->is_whole)
        answer(http2, stream);
    return 0;
}

static int on_frame_sent(G_GNUC_UNUSED nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    Http2 *http2 = data;
    Stream *stream = stream_of(http2, frame->hd.stream_id);
    size_t frame_bytes = FRAME_HEADER_BYTES + frame->hd.length;
    if (stream && frame->hd.type == NGHTTP2_HEADERS && stream->delivery.responded &&
        stream->delivery.response.header_bytes > frame_bytes)
        http2->padding_bytes += stream->delivery.response.header_bytes - frame_bytes;
    if (frame->hd.type == NGHTTP2_DATA && !(frame->hd.flags & NGHTTP2_FLAG_END_STREAM))
        update_readiness(http2, stream);
    return 0;
}

static int on_stream_closed(G_GNUC_UNUSED nghttp2_session *session, int32_t id, G_GNUC_UNUSED uint32_t reason,
                            void *data)
{
    Stream *stream = stream_of(data, id);
    if (stream)
        free_stream(data, stream);
    return 0;
}

static bool open_session(Http2 *http2)
{
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *option = NULL;
    if (nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&option) == 0) {
        nghttp2_session_callbacks_set_on_begin_frame_callback(callbacks, on_begin_frame);
        nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
        nghttp2_session_callbacks_set_on_header_callback2(callbacks, on_header);
        nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_request_data);
        nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
        nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
        nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
        nghttp2_session_callbacks_set_send_data_callback(callbacks, put_data);
        nghttp2_option_set_no_closed_streams(option, 1);
        /* A request is only ever looked up, never passed on, so a malformed one is just a miss. */
        nghttp2_option_set_no_http_messaging(option, 1);
        nghttp2_mem allocator = pool_allocator(&http2->pool);
        nghttp2_session_server_new3(&http2->session, callbacks, http2, option, &allocator);
    }
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_settings_entry settings[] = {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, http2->options.max_streams},
                                         {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, UPLOAD_WINDOW_BYTES}};
    return http2->session && nghttp2_submit_settings(http2->session, 0, settings, G_N_ELEMENTS(settings)) == 0 &&
           nghttp2_session_set_local_window_size(http2->session, 0, 0, UPLOAD_WINDOW_BYTES) == 0;
}

static void free_http2(Protocol *protocol)
{
    Http2 *http2 = (Http2 *)protocol;
    while (http2->streams.head)
        free_stream(http2, http2->streams.head->data);
    nghttp2_session_del(http2->session);
    pool_clear(&http2->pool);
    g_free(http2);
}

static bool receive(Protocol *protocol, const uint8_t *plain, size_t length)
{
    Http2 *http2 = (Http2 *)protocol;
    http2->failed |= nghttp2_session_mem_recv(http2->session, plain, length) < 0 ||
                     nghttp2_session_get_outbound_queue_size(http2->session) > LIMIT_QUEUED_FRAMES;
    return !http2->failed;
}

/* Lets nghttp2 send its next frame: a control frame or headers if it has any, else data of the stream whose turn it is.
 */
static bool put_frame(Http2 *http2)
{
    size_t room_before = http2->room_bytes, padding_before = http2->padding_bytes;
    if (!http2->rest_bytes) {
        Stream *next = scheduler_next(&http2->scheduler);
        if (next && next->deferred) {
            next->deferred = false;
            nghttp2_session_resume_data(http2->session, next->id);
        }
        ssize_t length = nghttp2_session_mem_send(http2->session, &http2->rest);
        http2->failed |= length < 0;
        http2->rest_bytes = (size_t)MAX(length, 0);
    }
    size_t part = MIN(http2->rest_bytes, http2->room_bytes);
    if (part) {
        put(http2, http2->rest, part);
        http2->rest += part;
        http2->rest_bytes -= part;
    }
    /* Padding takes its place in the record, or it would spill into a packet of its own. */
    http2->room_bytes -= MIN(http2->padding_bytes - padding_before, http2->room_bytes);
    return http2->room_bytes < room_before;
}

static Filled fill(Protocol *protocol, uint8_t *record, size_t capacity)
{
    Http2 *http2 = (Http2 *)protocol;
    http2->record = record;
    http2->resets = 0;
    http2->room_bytes = capacity;
    http2->padding_bytes = http2->bulk_bytes = 0;
    while (http2->room_bytes >= LEAST_FRAME_BYTES && !http2->failed && put_frame(http2))
        ;
    size_t length = (size_t)(http2->record - record);
    return (Filled){length, http2->padding_bytes, http2->bulk_bytes == length};
}

static void rest(Protocol *protocol)
{
    scheduler_end_round(&((Http2 *)protocol)->scheduler);
}

static bool is_over(const Protocol *protocol)
{
    const Http2 *http2 = (const Http2 *)protocol;
    return http2->failed || (!http2->rest_bytes && !nghttp2_session_want_read(http2->session) &&
                             !nghttp2_session_want_write(http2->session));
}

static Backlog backlog(const Protocol *protocol)
{
    const Http2 *http2 = (const Http2 *)protocol;
    return (Backlog){.held_bytes = http2->request_bytes + http2->field_bytes + http2->streams.length * sizeof(Stream),
                     .is_midway = http2->partial_count && http2->partial_count == http2->streams.length};
}

Protocol *http2_new(const ProtocolOptions *options)
{
    Http2 *http2 = g_new(Http2, 1);
    *http2 = (Http2){.protocol = {receive, wake, fill, rest, is_over, backlog, free_http2},
                     .options = *options,
                     .scheduler.order = options->order};
    if (open_session(http2))
        return &http2->protocol;
    free_http2(&http2->protocol);
    return NULL;
}
