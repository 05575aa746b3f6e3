#include "proxy/http1.h"

#include "proxy/delivery.h"
#include "proxy/http1_reader.h"
#include "proxy/limits.h"
#include "proxy/websocket.h"

#include <string.h>

enum { SWITCHING = 101, CHUNK_FRAMING_BYTES = 16 };

typedef struct {
    Protocol protocol;
    ProtocolOptions options;
    Http1Reader *reader;
    GByteArray *waiting; /* received, and from `read_bytes` on not yet read */
    guint read_bytes;
    bool closing, failed;

    /* The request being answered. */
    bool busy, chunked;
    Delivery delivery;
    Conversation *conversation;

    GString *text; /* headers or framing, to go ahead of any more body */
    size_t padding_bytes;

    Protocol *socket; /* takes over once a 101 is sent */
} Http1;

static void write_status(Http1 *http1, int status, const Header *headers, size_t count)
{
    g_string_append_printf(http1->text, "HTTP/1.1 %d %s\r\n", status, http1_reason(status));
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(http1->text, "%s: %s\r\n", headers[i].name, headers[i].value);
}

static void refuse(Http1 *http1, int status)
{
    write_status(http1, status, NULL, 0);
    g_string_append(http1->text, "content-length: 0\r\nconnection: close\r\n\r\n");
    http1->closing = true;
}

/* Chrome would quietly send its request again if a used connection just closed. Two lengths are an error at once. */
static void write_failure(Http1 *http1)
{
    g_string_append(http1->text, "HTTP/1.1 502 Bad Gateway\r\ncontent-length: 1\r\ncontent-length: 2\r\n\r\n");
    http1->closing = true;
}

static void write_upgrade(Http1 *http1, const char *key)
{
    uint8_t digest[20];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(sum, (const uint8_t *)key, -1);
    g_checksum_update(sum, (const uint8_t *)"258EAFA5-E914-47DA-95CA-C5AB0DC85B11", -1); /* RFC 6455, 4.2.2 */
    g_checksum_get_digest(sum, digest, &size);
    g_autofree char *accept = g_base64_encode(digest, size);
    g_string_append_printf(http1->text, "upgrade: websocket\r\nconnection: upgrade\r\nsec-websocket-accept: %s\r\n",
                           accept);
}

/* Says how the body ends, unless the response's own headers do. */
static void write_framing(Http1 *http1, const Http1Request *request)
{
    const SiteResponse *response = &http1->delivery.response;
    bool is_sized =
        response->status == 204 || response->status == 304 || g_str_equal(request->values[ASKED_METHOD], "HEAD");
    for (size_t i = 0; i < response->header_count; i++)
        is_sized |= g_str_equal(response->headers[i].name, "content-length");
    bool is_empty = delivery_ends_after(&http1->delivery, 0);
    http1->chunked = !is_sized && !is_empty && !request->is_old;
    http1->closing = http1->options.closes || !request->keeps_alive || request->is_old;
    if (!is_sized && is_empty)
        g_string_append(http1->text, "content-length: 0\r\n");
    if (http1->chunked)
        g_string_append(http1->text, "transfer-encoding: chunked\r\n");
    if (http1->closing)
        g_string_append(http1->text, "connection: close\r\n");
}

static void write_head(Http1 *http1)
{
    const SiteResponse *response = &http1->delivery.response;
    const Http1Request *request = http1_reader_request(http1->reader);
    size_t start = http1->text->len;
    write_status(http1, response->status, response->headers, response->header_count);
    if (response->status == SWITCHING)
        write_upgrade(http1, request->values[ASKED_SOCKET_KEY]);
    else
        write_framing(http1, request);
    g_string_append(http1->text, "\r\n");
    http1->padding_bytes = response->header_bytes - MIN(response->header_bytes, http1->text->len - start);
}

static void take_step(Http1 *http1)
{
    const SiteResponse *response = &http1->delivery.response;
    Step step = delivery_step(&http1->delivery);
    if (step == STEP_HINTS && !http1_reader_request(http1->reader)->is_old) {
        write_status(http1, EARLY_HINTS, response->hints, response->hint_count);
        g_string_append(http1->text, "\r\n");
    } else if (step == STEP_HEADERS && response->status) {
        write_head(http1);
    } else if (step == STEP_HEADERS) {
        write_failure(http1);
    }
}

static void await_step(Http1 *http1)
{
    while (!http1->options.set_alarm && delivery_delay_us(&http1->delivery) >= 0)
        take_step(http1);
    if (http1->options.set_alarm && delivery_delay_us(&http1->delivery) >= 0)
        http1->options.set_alarm(http1->options.owner, delivery_delay_us(&http1->delivery), 0);
}

static void answer(Http1 *http1)
{
    const Http1Request *read = http1_reader_request(http1->reader);
    g_autoptr(GBytes) body = read->body ? g_bytes_new_static(read->body->data, read->body->len) : NULL;
    const char *values[ASKED_COUNT];
    memcpy(values, read->values, sizeof values);
    if (!values[ASKED_HOST])
        values[ASKED_HOST] = http1->options.authority;
    SiteRequest request;
    if (!asked_request(values, body, &request)) {
        refuse(http1, 400);
        return;
    }
    if (http1->options.prompt)
        *http1->options.prompt = asked_prompt(values);
    SiteResponse *response = &http1->delivery.response;
    if (!read->values[ASKED_SOCKET_KEY]) {
        http1->options.answer(http1->options.owner, &request, response);
    } else if ((http1->conversation = http1->options.converse(http1->options.owner, &request))) {
        conversation_heed_extensions(http1->conversation, read->values[ASKED_SOCKET_EXTENSIONS]);
        conversation_handshake(http1->conversation, read->values[ASKED_SOCKET_PROTOCOLS], response);
    } else {
        response->status = 404;
    }
    http1_reader_drop_body(http1->reader);
    http1->busy = true;
    await_step(http1);
}

static guint unread_bytes(const Http1 *http1)
{
    return http1->waiting->len - http1->read_bytes;
}

static void read_waiting(Http1 *http1)
{
    while (unread_bytes(http1) && !http1->busy && !http1->closing) {
        size_t used = 0;
        Http1Event event =
            http1_reader_read(http1->reader, http1->waiting->data + http1->read_bytes, unread_bytes(http1), &used);
        http1->read_bytes += (guint)used;
        if (event == HTTP1_REQUEST)
            answer(http1);
        else if (event == HTTP1_HEAD && http1_reader_request(http1->reader)->values[ASKED_EXPECT])
            g_string_append(http1->text, "HTTP/1.1 100 Continue\r\n\r\n");
        else if (event == HTTP1_MALFORMED || event == HTTP1_TOO_LARGE)
            refuse(http1, event == HTTP1_MALFORMED ? 400 : 413);
    }
    /* Moving the rest up after each of many pipelined requests would take quadratic time. */
    if (http1->read_bytes && http1->read_bytes >= unread_bytes(http1)) {
        g_byte_array_remove_range(http1->waiting, 0, http1->read_bytes);
        http1->read_bytes = 0;
    }
}

static bool receive(Protocol *protocol, const uint8_t *plain, size_t length)
{
    Http1 *http1 = (Http1 *)protocol;
    if (http1->socket)
        return http1->socket->receive(http1->socket, plain, length);
    g_byte_array_append(http1->waiting, plain, http1->closing ? 0 : (guint)length);
    read_waiting(http1);
    http1->failed |= unread_bytes(http1) > LIMIT_PIPELINED_BYTES;
    return !http1->failed;
}

static void wake(Protocol *protocol, int32_t id)
{
    Http1 *http1 = (Http1 *)protocol;
    if (http1->socket) {
        http1->socket->wake(http1->socket, id);
    } else {
        take_step(http1);
        await_step(http1);
    }
}

static bool response_is_sent(const Http1 *http1)
{
    const Delivery *delivery = &http1->delivery;
    return http1->busy && delivery_delay_us(delivery) < 0 && delivery_ends_after(delivery, 0);
}

static void end_response(Http1 *http1)
{
    if (http1->chunked)
        g_string_append(http1->text, "0\r\n\r\n");
    if (http1->delivery.response.status == SWITCHING)
        http1->socket = websocket_new(&http1->options, g_steal_pointer(&http1->conversation));
    delivery_clear(&http1->delivery);
    g_clear_pointer(&http1->conversation, conversation_free);
    http1->busy = http1->chunked = false;
    if (!http1->socket)
        read_waiting(http1);
    else if (unread_bytes(http1))
        http1->failed |=
            !http1->socket->receive(http1->socket, http1->waiting->data + http1->read_bytes, unread_bytes(http1));
}

static size_t put_text(Http1 *http1, uint8_t *record, size_t room)
{
    size_t length = MIN(http1->text->len, room);
    memcpy(record, http1->text->str, length);
    g_string_erase(http1->text, 0, (gssize)length);
    return length;
}

static size_t put_body(Http1 *http1, uint8_t *record, size_t room)
{
    Delivery *delivery = &http1->delivery;
    size_t framing = http1->chunked ? CHUNK_FRAMING_BYTES : 0;
    size_t length = MIN(delivery_available_bytes(delivery), room - MIN(room, framing)), used = 0;
    if (!length)
        return 0;
    if (http1->chunked)
        used = (size_t)g_snprintf((char *)record, framing, "%zx\r\n", length);
    delivery_send(delivery, record + used, length);
    if (http1->chunked)
        g_string_append(http1->text, "\r\n");
    return used + length + put_text(http1, record + used + length, room - used - length);
}

static Filled fill(Protocol *protocol, uint8_t *record, size_t capacity)
{
    Http1 *http1 = (Http1 *)protocol;
    if (http1->socket && !http1->text->len)
        return http1->socket->fill(http1->socket, record, capacity);
    Filled filled = {.length = put_text(http1, record, capacity)};
    if (http1->text->len)
        return filled;
    /* Padding takes its place in the record, or it would spill into a packet of its own. */
    filled.padding_bytes = filled.length ? http1->padding_bytes : 0;
    http1->padding_bytes = 0;
    size_t room = capacity - MIN(capacity, filled.length + filled.padding_bytes);
    size_t body_bytes = put_body(http1, record + filled.length, room);
    filled.length += body_bytes;
    filled.is_bulk = delivery_is_bulk(&http1->delivery);
    if (response_is_sent(http1)) {
        end_response(http1);
        filled.length += put_text(http1, record + filled.length, room - body_bytes);
    }
    return filled;
}

static bool is_over(const Protocol *protocol)
{
    const Http1 *http1 = (const Http1 *)protocol;
    if (http1->failed || http1->text->len)
        return http1->failed;
    return http1->socket ? http1->socket->is_over(http1->socket) : http1->closing && !http1->busy;
}

static Backlog backlog(const Protocol *protocol)
{
    const Http1 *http1 = (const Http1 *)protocol;
    Backlog all = http1->socket ? http1->socket->backlog(http1->socket) : (Backlog){0};
    all.held_bytes += http1->waiting->len + http1_reader_held_bytes(http1->reader);
    all.is_midway = http1_reader_is_midway(http1->reader);
    all.is_at_rest = !all.is_midway && !http1->socket && !http1->busy && !http1->closing && !http1->text->len;
    return all;
}

static void free_http1(Protocol *protocol)
{
    Http1 *http1 = (Http1 *)protocol;
    if (http1->socket)
        http1->socket->free(http1->socket);
    delivery_clear(&http1->delivery);
    g_clear_pointer(&http1->conversation, conversation_free);
    http1_reader_free(http1->reader);
    g_byte_array_unref(http1->waiting);
    g_string_free(http1->text, TRUE);
    g_free(http1);
}

Protocol *http1_new(const ProtocolOptions *options)
{
    Http1 *http1 = g_new(Http1, 1);
    *http1 = (Http1){.protocol = {receive, wake, fill, NULL, is_over, backlog, free_http1},
                     .options = *options,
                     .reader = http1_reader_new(options->scheme),
                     .waiting = g_byte_array_new(),
                     .text = g_string_new(NULL)};
    return &http1->protocol;
}
