#include "proxy/http1_reader.h"

#include "proxy/limits.h"
#include "proxy/protocol.h"

#include <http_parser.h>
#include <string.h>

enum { MOST_METHOD_BYTES = 64 };

struct Http1Reader {
    http_parser parser;
    const char *scheme;
    Http1Request request;
    GString *method, *target, *name, *value;
    size_t head_bytes;
    bool has_method, in_value;
    Http1Event event;
};

static void forget_request(Http1Reader *reader)
{
    for (Asked name = 0; name < ASKED_COUNT; name++)
        g_clear_pointer(&reader->request.values[name], g_free);
    http1_reader_drop_body(reader);
    g_string_truncate(reader->target, 0);
    reader->head_bytes = 0;
}

static int on_begin(http_parser *parser)
{
    forget_request(parser->data);
    return 0;
}

static void keep(Http1Reader *reader, GString *part, const char *text, size_t length)
{
    g_string_append_len(part, text, (gssize)length);
    reader->head_bytes += length;
}

static int on_target(http_parser *parser, const char *text, size_t length)
{
    Http1Reader *reader = parser->data;
    keep(reader, reader->target, text, length);
    return 0;
}

static void end_header(Http1Reader *reader)
{
    g_string_ascii_down(reader->name);
    Asked name = asked_by_name(reader->name->str, reader->name->len);
    if (name != ASKED_COUNT && !reader->request.values[name])
        reader->request.values[name] = g_strchomp(g_strdup(reader->value->str));
    g_string_truncate(reader->name, 0);
    g_string_truncate(reader->value, 0);
    reader->in_value = false;
}

static int on_name(http_parser *parser, const char *text, size_t length)
{
    Http1Reader *reader = parser->data;
    if (reader->in_value)
        end_header(reader);
    keep(reader, reader->name, text, length);
    return 0;
}

static int on_value(http_parser *parser, const char *text, size_t length)
{
    Http1Reader *reader = parser->data;
    reader->in_value = true;
    keep(reader, reader->value, text, length);
    return 0;
}

static int stop_at(http_parser *parser, Http1Event event)
{
    ((Http1Reader *)parser->data)->event = event;
    http_parser_pause(parser, 1);
    return 0;
}

static const char *scheme_of_url(const char *url)
{
    static const char *const schemes[][2] = {
        {"http://", "http"}, {"https://", "https"}, {"ws://", "http"}, {"wss://", "https"}};
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++)
        if (g_ascii_strncasecmp(url, schemes[i][0], strlen(schemes[i][0])) == 0)
            return schemes[i][1];
    return NULL;
}

/* A whole URL wins over the Host header. Its path stays byte for byte, as it does in any other request. */
static void take_target(Http1Reader *reader)
{
    Http1Request *request = &reader->request;
    const char *target = reader->target->str, *scheme = *target == '/' ? NULL : scheme_of_url(target);
    request->is_absolute = scheme;
    request->values[ASKED_SCHEME] = g_strdup(scheme ? scheme : reader->scheme);
    if (!scheme) {
        request->values[ASKED_PATH] = g_strdup(target);
        return;
    }
    const char *authority = strchr(target, ':') + strlen("://"), *path = authority + strcspn(authority, "/?#");
    const char *sign = memrchr(authority, '@', (size_t)(path - authority));
    authority = sign ? sign + 1 : authority;
    g_free(request->values[ASKED_AUTHORITY]);
    request->values[ASKED_AUTHORITY] = g_ascii_strdown(authority, path - authority);
    request->values[ASKED_PATH] = g_strdup_printf("%s%.*s", *path == '/' ? "" : "/", (int)strcspn(path, "#"), path);
}

static int on_head(http_parser *parser)
{
    Http1Reader *reader = parser->data;
    Http1Request *request = &reader->request;
    end_header(reader);
    request->values[ASKED_METHOD] = g_strdup(reader->method->str);
    take_target(reader);
    request->keeps_alive = http_should_keep_alive(parser);
    request->is_old = parser->http_major == 1 && parser->http_minor == 0;
    /* An upgrade to anything but a WebSocket, such as h2c, is declined by answering as usual. */
    if (!parser->upgrade)
        g_clear_pointer(&request->values[ASKED_SOCKET_KEY], g_free);
    bool is_sized = parser->flags & F_CONTENTLENGTH;
    return stop_at(parser,
                   is_sized && parser->content_length > PROTOCOL_MOST_REQUEST_BYTES ? HTTP1_TOO_LARGE : HTTP1_HEAD);
}

static int on_body(http_parser *parser, const char *bytes, size_t length)
{
    Http1Request *request = &((Http1Reader *)parser->data)->request;
    if (!request->body)
        request->body = g_byte_array_new();
    if (request->body->len + length > PROTOCOL_MOST_REQUEST_BYTES)
        return stop_at(parser, HTTP1_TOO_LARGE);
    g_byte_array_append(request->body, (const uint8_t *)bytes, (guint)length);
    return 0;
}

static int on_end(http_parser *parser)
{
    Http1Reader *reader = parser->data;
    end_header(reader); /* of a trailer */
    g_string_truncate(reader->method, 0);
    reader->has_method = false;
    return stop_at(parser, HTTP1_REQUEST);
}

static void *raise_head_limit(void *unused)
{
    http_parser_set_max_header_size(LIMIT_HEAD_BYTES);
    return unused;
}

Http1Reader *http1_reader_new(const char *scheme)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, raise_head_limit, NULL);
    Http1Reader *reader = g_new(Http1Reader, 1);
    *reader = (Http1Reader){.scheme = scheme,
                            .method = g_string_new(NULL),
                            .target = g_string_new(NULL),
                            .name = g_string_new(NULL),
                            .value = g_string_new(NULL)};
    http_parser_init(&reader->parser, HTTP_REQUEST);
    reader->parser.data = reader;
    return reader;
}

void http1_reader_free(Http1Reader *reader)
{
    if (!reader)
        return;
    forget_request(reader);
    g_string_free(reader->method, TRUE);
    g_string_free(reader->target, TRUE);
    g_string_free(reader->name, TRUE);
    g_string_free(reader->value, TRUE);
    g_free(reader);
}

static Http1Event parse(Http1Reader *reader, const uint8_t *bytes, size_t length, size_t *used)
{
    static const http_parser_settings settings = {.on_message_begin = on_begin,
                                                  .on_url = on_target,
                                                  .on_header_field = on_name,
                                                  .on_header_value = on_value,
                                                  .on_headers_complete = on_head,
                                                  .on_body = on_body,
                                                  .on_message_complete = on_end};
    reader->event = HTTP1_MORE;
    /* To the parser, no bytes mean the end of the connection. */
    *used = length ? http_parser_execute(&reader->parser, &settings, (const char *)bytes, length) : 0;
    enum http_errno fault = HTTP_PARSER_ERRNO(&reader->parser);
    if (fault == HPE_PAUSED)
        http_parser_pause(&reader->parser, 0);
    else if (fault != HPE_OK)
        return fault == HPE_HEADER_OVERFLOW ? HTTP1_TOO_LARGE : HTTP1_MALFORMED;
    return reader->event;
}

/* Any token is a method, but the parser knows only a list of them. So it is read here, and the parser gets a stand-in.
 */
static Http1Event read_method(Http1Reader *reader, const uint8_t *bytes, size_t length, size_t *used)
{
    GString *method = reader->method;
    for (*used = 0; *used < length;) {
        char byte = (char)bytes[(*used)++];
        if (byte == ' ' && method->len) {
            reader->has_method = true;
            const char *stand_in = g_str_equal(method->str, "CONNECT") ? "CONNECT " : "POST ";
            return parse(reader, (const uint8_t *)stand_in, strlen(stand_in), &(size_t){0});
        }
        if (!method->len && (byte == '\r' || byte == '\n'))
            continue;
        if (method->len == MOST_METHOD_BYTES || !header_is_well_formed((char[]){byte, '\0'}, ""))
            return HTTP1_MALFORMED;
        g_string_append_c(method, byte);
    }
    return HTTP1_MORE;
}

Http1Event http1_reader_read(Http1Reader *reader, const uint8_t *bytes, size_t length, size_t *used)
{
    size_t method_bytes = 0;
    Http1Event event = reader->has_method ? HTTP1_MORE : read_method(reader, bytes, length, &method_bytes);
    *used = 0;
    if (event == HTTP1_MORE)
        event = parse(reader, bytes + method_bytes, length - method_bytes, used);
    *used += method_bytes;
    return event;
}

const Http1Request *http1_reader_request(const Http1Reader *reader)
{
    return &reader->request;
}

bool http1_reader_is_midway(const Http1Reader *reader)
{
    return reader->method->len;
}

size_t http1_reader_held_bytes(const Http1Reader *reader)
{
    return reader->head_bytes + (reader->request.body ? reader->request.body->len : 0);
}

void http1_reader_drop_body(Http1Reader *reader)
{
    g_clear_pointer(&reader->request.body, g_byte_array_unref);
}

const char *http1_reason(int status)
{
    const char *reason = http_status_str((enum http_status)status);
    return *reason == '<' ? "" : reason;
}
