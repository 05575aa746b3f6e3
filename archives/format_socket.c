#include "archives/format_socket.h"

#include "archives/format_entry.h"
#include "archives/rules.h"

#define AFTER(Type) FIELD("after", Type, after, FIELD_INT, .least = SOCKET_OPENING, .most = ARCHIVE_MAX_ENTRIES)

static const Field socket_fields[] = {
    FIELD("url", Socket, url, FIELD_TEXT, .required = true, .rule = &a_url),
    FIELD("status", Socket, status, FIELD_INT, .required = true, .most = 999),
    FIELD("serverMs", Socket, server_ms, FIELD_DOUBLE, .most = MAX_MS),
    FIELD("headerBytes", Socket, header_bytes, FIELD_UINT32, .most = 1e6),
    FIELD("protocolHash", Socket, protocol_hash, FIELD_TEXT, .rule = &a_hash),
    FIELD("protocolIndex", Socket, protocol_index, FIELD_INT, .most = ARCHIVE_MAX_HEADERS),
    FIELD("compressed", Socket, compressed, FIELD_BOOL),
    FIELD("body", Socket, body, FIELD_TEXT, .rule = &a_hash),
    FIELD("bodyBytes", Socket, body_bytes, FIELD_INT64, .most = ARCHIVE_MAX_BODY_BYTES),
    {0},
};

static const Field client_fields[] = {
    FIELD("hash", ClientMessage, hash, FIELD_TEXT, .required = true, .rule = &a_hash),
    FIELD("key", ClientMessage, key, FIELD_TEXT, .rule = &a_hash),
    FIELD("looseFields", ClientMessage, loose_fields, FIELD_TEXTS),
    FIELD("binary", ClientMessage, binary, FIELD_BOOL),
    FIELD("byOrder", ClientMessage, by_order, FIELD_BOOL),
    {0},
};

static const Field server_fields[] = {
    AFTER(ServerMessage),
    FIELD("delayMs", ServerMessage, delay_ms, FIELD_DOUBLE, .most = MAX_MS),
    FIELD("isAnswer", ServerMessage, is_answer, FIELD_BOOL),
    FIELD("binary", ServerMessage, binary, FIELD_BOOL),
    FIELD("lengthBytes", ServerMessage, length_bytes, FIELD_INT64, .required = true, .most = ARCHIVE_MAX_BODY_BYTES),
    FIELD("wireBytes", ServerMessage, wire_bytes, FIELD_INT64, .most = ARCHIVE_MAX_BODY_BYTES),
    {0},
};

static const Field end_fields[] = {
    AFTER(SocketEnd),
    FIELD("delayMs", SocketEnd, delay_ms, FIELD_DOUBLE, .most = MAX_MS),
    FIELD("abrupt", SocketEnd, abrupt, FIELD_BOOL),
    {0},
};

json_t *format_write_socket(const Socket *socket)
{
    json_t *json = fields_write_object(socket, socket_fields), *said = json_array();
    for (guint i = 0; i < socket->server_messages->len; i++) {
        const ServerMessage *message = socket->server_messages->pdata[i];
        json_t *item = fields_write_object(message, server_fields);
        format_write_echoes(item, message->echoes);
        json_array_append_new(said, item);
    }
    json_object_set_new(json, "clientMessages", fields_write_pointers(socket->client_messages, client_fields));
    json_object_set_new(json, "serverMessages", said);
    if (socket->end.happened)
        json_object_set_new(json, "end", fields_write_object(&socket->end, end_fields));
    return json;
}

static bool read_client_message(const json_t *item, void *socket, GError **error)
{
    return fields_read(item, socket_add_client_message(socket), client_fields, error);
}

static bool check_client_index(const Socket *socket, int64_t index, const char *place, GError **error)
{
    return index < socket->client_messages->len ||
           error_set(error, "%s must be the index of one of the clientMessages", place);
}

typedef struct {
    Socket *socket;
    uint64_t end_bytes;
} MessageReader;

static bool read_server_message(const json_t *item, void *data, GError **error)
{
    MessageReader *reader = data;
    ServerMessage *message = socket_add_server_message(reader->socket);
    if (!fields_read(item, message, server_fields, error) ||
        !check_client_index(reader->socket, message->after, ".after", error) ||
        !format_read_echoes(item, message->length_bytes, message->echoes, error))
        return false;
    for (guint i = 0; i < message->echoes->len; i++)
        if (!check_client_index(reader->socket, g_array_index(message->echoes, Echo, i).source, ".echoes: a source",
                                error))
            return false;
    message->offset_bytes = reader->end_bytes;
    reader->end_bytes += message->length_bytes;
    return true;
}

bool format_read_socket(const json_t *item, void *archive, GError **error)
{
    Socket *socket = archive_add_socket(archive);
    MessageReader reader = {socket, 0};
    if (!fields_read(item, socket, socket_fields, error) ||
        !fields_read_list(item, "clientMessages", ARCHIVE_MAX_ENTRIES, read_client_message, socket, error) ||
        !fields_read_list(item, "serverMessages", ARCHIVE_MAX_ENTRIES, read_server_message, &reader, error) ||
        !fields_read_at(item, "end", &socket->end, end_fields, error))
        return false;
    socket->end.happened = json_is_object(json_object_get(item, "end"));
    if (socket->status > 0 && socket->status < 200 && socket->status != SOCKET_OPENED)
        return error_set(error, ".status must be 0, 101 or a final status, from 200 on");
    if (reader.end_bytes != (socket->body ? socket->body_bytes : 0))
        return error_set(error, ".serverMessages must have lengths that add up to the body's");
    return check_client_index(socket, socket->end.after, ".end.after", error);
}
