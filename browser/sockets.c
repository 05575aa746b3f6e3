#include "browser/sockets.h"

#include "base/url.h"

#include <math.h>
#include <string.h>

struct Sockets {
    Load *load;
    GHashTable *by_id; /* request id to LoadSocket * */
};

static void clear_message(void *message)
{
    g_bytes_unref(((LoadMessage *)message)->payload);
}

static GArray *messages_new(void)
{
    GArray *messages = g_array_new(FALSE, FALSE, sizeof(LoadMessage));
    g_array_set_clear_func(messages, clear_message);
    return messages;
}

static void free_socket(void *data)
{
    LoadSocket *socket = data;
    g_free(socket->url);
    g_free(socket->key);
    g_free(socket->offered_protocols);
    g_free(socket->protocol);
    g_array_unref(socket->sent);
    g_array_unref(socket->received);
    g_free(socket);
}

LoadSocket *load_add_socket(Load *load, const char *url)
{
    LoadSocket *socket = g_new(LoadSocket, 1);
    *socket = (LoadSocket){.url = g_strdup(url),
                           .sent_us = NAN,
                           .answered_us = NAN,
                           .ended_us = NAN,
                           .sent = messages_new(),
                           .received = messages_new()};
    g_ptr_array_set_free_func(load->sockets, free_socket);
    g_ptr_array_add(load->sockets, socket);
    load->opened_web_socket = true;
    return socket;
}

void load_socket_add_message(LoadSocket *socket, bool from_client, double at_us, bool binary, GBytes *payload)
{
    socket->cut_short |= socket->sent->len + socket->received->len >= SOCKET_MOST_MESSAGES ||
                         socket->kept_bytes + g_bytes_get_size(payload) > SOCKET_MOST_BYTES;
    if (socket->cut_short)
        return;
    socket->kept_bytes += g_bytes_get_size(payload);
    LoadMessage message = {.at_us = at_us, .binary = binary, .payload = g_bytes_ref(payload)};
    g_array_append_val(from_client ? socket->sent : socket->received, message);
}

Sockets *sockets_new(Load *load)
{
    return g_memdup2(&(Sockets){load, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)}, sizeof(Sockets));
}

void sockets_free(Sockets *sockets)
{
    g_hash_table_unref(sockets->by_id);
    g_free(sockets);
}

static double time_us(const DevtoolsEvent *event)
{
    return json_number_at(event->params, "timestamp", NAN) * 1e6;
}

static void note_creation(Sockets *sockets, const char *id, const char *url)
{
    g_autofree char *as_http = g_str_has_prefix(url, "ws") ? g_strconcat("http", url + strlen("ws"), NULL) : NULL;
    g_autoptr(GUri) uri = as_http ? url_parse(as_http) : NULL;
    if (uri)
        g_hash_table_insert(sockets->by_id, g_strdup(id), load_add_socket(sockets->load, as_http));
}

static void note_request(LoadSocket *socket, const DevtoolsEvent *event)
{
    const json_t *headers = json_object_get(json_object_get(event->params, "request"), "headers");
    socket->sent_us = time_us(event);
    g_free(socket->key);
    socket->key = g_strdup(message_header(headers, "sec-websocket-key"));
    g_free(socket->offered_protocols);
    socket->offered_protocols = g_strdup(message_header(headers, "sec-websocket-protocol"));
}

static void note_response(LoadSocket *socket, const DevtoolsEvent *event)
{
    const json_t *response = json_object_get(event->params, "response"),
                 *headers = json_object_get(response, "headers");
    const char *extensions = message_header(headers, "sec-websocket-extensions");
    socket->answered_us = time_us(event);
    socket->status = (int)json_number_at(response, "status", 0);
    socket->on_http2 = socket->status == 200; /* which accepts a CONNECT, where HTTP/1.1 has 101 */
    if (socket->on_http2)
        socket->status = 101;
    socket->header_bytes = (uint32_t)strlen(message_text(response, "headersText"));
    socket->compressed = extensions && strstr(extensions, "permessage-deflate");
    g_free(socket->protocol);
    socket->protocol = g_strdup(message_header(headers, "sec-websocket-protocol"));
}

static void note_message(LoadSocket *socket, const DevtoolsEvent *event, bool from_client)
{
    const json_t *frame = json_object_get(event->params, "response");
    const char *text = message_text(frame, "payloadData");
    bool binary = json_number_at(frame, "opcode", OPCODE_TEXT) == OPCODE_BINARY;
    size_t size = json_string_length(json_object_get(frame, "payloadData"));
    void *bytes = binary ? (void *)g_base64_decode(text, &size) : g_memdup2(text, size);
    g_autoptr(GBytes) payload = g_bytes_new_take(bytes, size);
    load_socket_add_message(socket, from_client, time_us(event), binary, payload);
}

/* DevTools has the status of a refusal only in these words. */
static void note_failure(LoadSocket *socket, const char *reason)
{
    static const char refused[] = "Unexpected response code: ";
    const char *code = strstr(reason, refused);
    socket->failed = true;
    if (code)
        socket->status = (int)g_ascii_strtoll(code + strlen(refused), NULL, 10);
}

void sockets_note_event(Sockets *sockets, const DevtoolsEvent *event)
{
    if (!g_str_has_prefix(event->method, "Network.webSocket"))
        return;
    const char *id = message_text(event->params, "requestId");
    LoadSocket *socket = g_hash_table_lookup(sockets->by_id, id);
    if (!socket && devtools_event_is(event, "Network.webSocketCreated"))
        note_creation(sockets, id, message_text(event->params, "url"));
    if (!socket)
        return;
    if (devtools_event_is(event, "Network.webSocketWillSendHandshakeRequest"))
        note_request(socket, event);
    else if (devtools_event_is(event, "Network.webSocketHandshakeResponseReceived"))
        note_response(socket, event);
    else if (devtools_event_is(event, "Network.webSocketFrameSent"))
        note_message(socket, event, true);
    else if (devtools_event_is(event, "Network.webSocketFrameReceived"))
        note_message(socket, event, false);
    else if (devtools_event_is(event, "Network.webSocketFrameError"))
        note_failure(socket, message_text(event->params, "errorMessage"));
    else if (devtools_event_is(event, "Network.webSocketClosed"))
        socket->ended_us = time_us(event);
}
