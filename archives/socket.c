#include "archives/socket.h"

#include "archives/request.h"

#include <string.h>

static void free_client_message(void *data)
{
    ClientMessage *message = data;
    g_free(message->hash);
    g_free(message->key);
    g_ptr_array_unref(message->loose_fields);
    g_free(message);
}

static void free_server_message(void *message)
{
    g_array_unref(((ServerMessage *)message)->echoes);
    g_free(message);
}

Socket *archive_add_socket(Archive *archive)
{
    Socket *socket = g_new0(Socket, 1);
    socket->client_messages = g_ptr_array_new_with_free_func(free_client_message);
    socket->server_messages = g_ptr_array_new_with_free_func(free_server_message);
    socket->end.after = SOCKET_OPENING;
    g_ptr_array_add(archive->sockets, socket);
    return socket;
}

ClientMessage *socket_add_client_message(Socket *socket)
{
    ClientMessage *message = g_new0(ClientMessage, 1);
    message->loose_fields = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(socket->client_messages, message);
    return message;
}

ServerMessage *socket_add_server_message(Socket *socket)
{
    ServerMessage *message = g_new0(ServerMessage, 1);
    message->after = SOCKET_OPENING;
    message->echoes = echoes_new();
    g_ptr_array_add(socket->server_messages, message);
    return message;
}

void socket_free(Socket *socket)
{
    g_free(socket->url);
    g_free(socket->protocol_hash);
    g_ptr_array_unref(socket->client_messages);
    g_ptr_array_unref(socket->server_messages);
    g_free(socket->body);
    g_free(socket);
}

char **socket_split_protocols(const char *offered)
{
    char **names = g_strsplit(offered ? offered : "", ",", -1);
    for (char **name = names; *name; name++)
        g_strstrip(*name);
    return names;
}

char *socket_hash_name(const Archive *archive, const char *name)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(name, strlen(name));
    return request_hash_body(archive, bytes);
}
