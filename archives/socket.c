#include "archives/socket.h"

void socket_free(Socket *socket)
{
    g_free(socket->url);
    g_free(socket);
}
