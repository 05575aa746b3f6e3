#include "proxy/connections.h"

#include "proxy/connection.h"
#include "proxy/limits.h"

#include <sys/resource.h>

enum { SPARE_DESCRIPTORS = 64 };

guint connections_most_possible(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    return (guint)MIN(files.rlim_cur - MIN(files.rlim_cur / 2, SPARE_DESCRIPTORS), LIMIT_CONNECTIONS);
}

static void drop(Connections *connections, Connection *connection)
{
    if (connection->stirred)
        g_queue_unlink(&connections->stirred, &connection->stirred_place);
    g_queue_unlink(&connections->open, &connection->place);
    connections->held_bytes -= connection->counted_bytes;
    connection_free(connection);
}

bool connections_evict(Connections *connections)
{
    Connection *connection = g_queue_peek_head(&connections->open);
    if (connection)
        drop(connections, connection);
    return connection != NULL;
}

void connections_accept(Connections *connections, int socket, int64_t now_ns)
{
    if (connections->open.length >= connections->most_open)
        connections_evict(connections);
    g_queue_push_tail_link(&connections->open, &connection_new(connections, socket, now_ns)->place);
}

static void account(Connections *connections, Connection *connection, int64_t now_ns)
{
    connections->held_bytes -= connection->counted_bytes;
    connection->counted_bytes = connection_held_bytes(connection);
    connections->held_bytes += connection->counted_bytes;
    if (!connection->was_active)
        return;
    connection->was_active = false;
    connection->active_ns = now_ns;
    g_queue_unlink(&connections->open, &connection->place);
    g_queue_push_tail_link(&connections->open, &connection->place);
}

/* Only one that holds its share or more is closed. There always is one, and closing an idle one would free nothing. */
static void free_memory(Connections *connections)
{
    while (connections->held_bytes > LIMIT_HELD_BYTES) {
        size_t share_bytes = connections->held_bytes / connections->open.length;
        GList *place = connections->open.head;
        while (((Connection *)place->data)->counted_bytes < share_bytes)
            place = place->next;
        drop(connections, place->data);
    }
}

bool connections_flush(Connections *connections, int64_t now_ns)
{
    bool any_due = false;
    while (connections->stirred.head) {
        Connection *connection = connections->stirred.head->data;
        any_due |= evbuffer_get_length(connection->due) > 0;
        bool lives = connection_flush(connection);
        g_queue_unlink(&connections->stirred, &connection->stirred_place);
        connection->stirred = false;
        if (lives)
            account(connections, connection, now_ns);
        else
            drop(connections, connection);
    }
    free_memory(connections);
    return any_due;
}

void connections_close_stalled(Connections *connections, int64_t now_ns)
{
    for (GList *place = connections->open.head, *next; place; place = next) {
        Connection *connection = place->data;
        next = place->next;
        if (now_ns - connection->active_ns < LIMIT_STALL_S * NS_PER_S)
            return;
        if (connection_awaits_client(connection))
            drop(connections, connection);
    }
}

void connections_close_all(Connections *connections)
{
    while (connections_evict(connections))
        ;
}
