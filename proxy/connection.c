#include "proxy/connection.h"

#include "proxy/http1.h"
#include "proxy/http2.h"
#include "proxy/limits.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_BYTES = 16384,
    OWN_GREETING_SEGMENTS = 1,  /* our settings, with the answer to the client's */
    MOST_DUE_BYTES = 128 << 10, /* past it nothing more is produced for a client that does not read */
    MOST_ROUNDS = 8,            /* of producing and writing, before other connections get their turn */
    MOST_SILENT_S = 10,         /* with nothing sent or heard, once the client has ended its input */
    ALARM_BYTES = 64,           /* about what the link keeps for one */
};

/* Where a record ends: on the link, which also counts padding, and in the bytes that there really are. */
typedef struct {
    uint64_t link_end;
    size_t length;
} Mark;

/* Whether bytes cross the link at present, rather than pass at once. */
static bool is_shaped(const Connection *connection)
{
    return connection->route.flow && (connection->protocol || !connection->route.free_handshake);
}

static void stir(Connection *connection)
{
    if (!connection->stirred)
        g_queue_push_tail_link(&connection->all->stirred, &connection->stirred_place);
    connection->stirred = true;
}

static void end(Connection *connection)
{
    connection->over = true;
    stir(connection);
}

static void restart_silence(Connection *connection)
{
    if (connection->input_ended)
        event_add(connection->silent, &(struct timeval){MOST_SILENT_S, 0});
}

/* A browser ends its input only to leave, and what it has given up must not take the link from the rest. */
static void end_input(Connection *connection)
{
    connection->input_ended = true;
    connection->over |= connection->is_browser;
    restart_silence(connection);
    stir(connection);
}

static bool has_heard_all(const Connection *connection)
{
    const Flow *flow = connection->route.flow;
    return connection->input_ended && (!flow || flow_delivered_bytes(flow, UP) >= flow_written_bytes(flow, UP));
}

/* Sends on what TLS has written since the last call. */
static void dispatch(Connection *connection, size_t padding_bytes, bool is_bulk)
{
    size_t length = evbuffer_get_length(connection->sealed) - connection->marked_bytes;
    if (!length)
        return;
    if (!is_shaped(connection)) {
        evbuffer_add_buffer(connection->due, connection->sealed);
        stir(connection);
        return;
    }
    if (is_bulk)
        flow_write_bulk(connection->route.flow, length);
    else
        flow_write(connection->route.flow, DOWN, length + padding_bytes);
    Mark mark = {flow_written_bytes(connection->route.flow, DOWN), length};
    g_queue_push_tail(&connection->marks, g_memdup2(&mark, sizeof mark));
    connection->marked_bytes += length;
}

static bool seal(Connection *connection, const uint8_t *record, size_t length)
{
    return connection->tls ? tls_write(connection->tls, record, length)
                           : evbuffer_add(connection->sealed, record, length) == 0;
}

static ssize_t unseal(Connection *connection, uint8_t *plain, size_t capacity)
{
    return connection->tls ? tls_read(connection->tls, plain, capacity)
                           : evbuffer_remove(connection->arrived, plain, capacity);
}

static void produce(void *owner)
{
    Connection *connection = owner;
    Protocol *protocol = connection->protocol;
    Flow *flow = connection->route.flow;
    uint8_t record[RECORD_MOST_BYTES];
    while (protocol && !connection->over && (!flow || flow_has_room(flow))) {
        connection->starved = evbuffer_get_length(connection->due) >= (flow ? LIMIT_UNREAD_BYTES : MOST_DUE_BYTES);
        if (connection->starved)
            return;
        size_t capacity = !flow ? sizeof record : connection->tls ? flow_record_bytes(flow) : PLAIN_RECORD_BYTES;
        Filled filled = protocol->fill(protocol, record, capacity);
        if (!filled.length) {
            connection->finished =
                protocol->is_over(protocol) || (has_heard_all(connection) && !connection->alarm_count);
            if (connection->finished)
                stir(connection);
            return;
        }
        if (!seal(connection, record, filled.length))
            end(connection);
        dispatch(connection, filled.padding_bytes, filled.is_bulk);
    }
    if (protocol && protocol->rest)
        protocol->rest(protocol);
}

static void answer(void *owner, const SiteRequest *request, SiteResponse *response)
{
    Connection *connection = owner;
    connection->is_browser = request->fetch_dest;
    Approach approach = {connection->prompt, entrance_is_bare(connection->entrance)};
    connection->all->answer(connection->all->server, request, &approach, response);
}

static Conversation *converse(void *owner, const SiteRequest *request)
{
    const Connections *all = ((Connection *)owner)->all;
    return all->converse(all->server, request);
}

static void set_alarm(void *owner, int64_t delay_us, int32_t stream)
{
    Connection *connection = owner;
    connection->alarm_count++;
    flow_work(connection->route.flow, delay_us * NS_PER_US, (uint64_t)stream);
}

static void on_alarm(void *owner, uint64_t stream)
{
    Connection *connection = owner;
    connection->alarm_count--;
    connection->protocol->wake(connection->protocol, (int32_t)stream);
    produce(connection);
}

static bool start_protocol(Connection *connection, bool is_http2)
{
    const Route *route = &connection->route;
    ProtocolOptions options = {.order = route->order,
                               .max_streams = route->max_streams,
                               .scheme = connection->tls ? "https" : "http",
                               .authority = entrance_tunnel(connection->entrance),
                               .prompt = &connection->prompt,
                               .closes = route->closes,
                               .converse = converse,
                               .answer = answer,
                               .set_alarm = route->flow ? set_alarm : NULL,
                               .owner = connection};
    connection->protocol = is_http2 ? http2_new(&options) : http1_new(&options);
    return connection->protocol;
}

/* The first flight is padded to the size of the real server's, whose certificates were longer. */
static bool shake_hands(Connection *connection)
{
    TlsStep step = tls_shake_hands(connection->tls);
    size_t length = evbuffer_get_length(connection->sealed);
    bool padded = !connection->greeted && connection->route.handshake_bytes > length;
    dispatch(connection, padded ? connection->route.handshake_bytes - length : 0, false);
    connection->greeted = true;
    if (step != TLS_DONE)
        return step == TLS_WAITING;
    bool is_http2 = tls_chose_http2(connection->tls);
    for (guint i = is_http2 ? OWN_GREETING_SEGMENTS : 0;
         is_shaped(connection) && i < connection->route.greeting_segments; i++)
        flow_write(connection->route.flow, DOWN, GREETING_SEGMENT_BYTES);
    return start_protocol(connection, is_http2);
}

static void consume(Connection *connection)
{
    if (!connection->protocol && !shake_hands(connection))
        end(connection);
    if (!connection->protocol || connection->over)
        return;
    uint8_t plain[RECORD_MOST_BYTES];
    ssize_t length;
    bool spoke = false;
    while ((length = unseal(connection, plain, sizeof plain)) > 0 &&
           connection->protocol->receive(connection->protocol, plain, (size_t)length))
        spoke = true;
    if (length > 0)
        end(connection);
    else if (length < 0) /* TLS ends its input with an alert */
        end_input(connection);
    if (spoke || connection->input_ended)
        produce(connection);
}

/* Like the next, it may come from a route that the connection has left. */
static void on_delivered_up(void *owner)
{
    Connection *connection = owner;
    if (!connection->route.flow)
        return;
    uint64_t delivered = flow_delivered_bytes(connection->route.flow, UP);
    if (delivered < connection->arrived_upto || connection->over)
        return;
    evbuffer_remove_buffer(connection->travelling, connection->arrived, delivered - connection->arrived_upto);
    connection->arrived_upto = delivered;
    restart_silence(connection);
    consume(connection);
    stir(connection);
}

static void on_delivered_down(void *owner)
{
    Connection *connection = owner;
    uint64_t delivered = connection->route.flow ? flow_delivered_bytes(connection->route.flow, DOWN) : 0;
    const Connections *all = connection->all;
    if (all->meter && delivered > connection->metered_upto) {
        meter_add(all->meter, link_now_ns(routes_link(all->routes)), delivered - connection->metered_upto);
        connection->metered_upto = delivered;
    }
    for (Mark *mark; (mark = g_queue_peek_head(&connection->marks)) && mark->link_end <= delivered;) {
        evbuffer_remove_buffer(connection->sealed, connection->due, mark->length);
        connection->marked_bytes -= mark->length;
        g_free(g_queue_pop_head(&connection->marks));
        stir(connection);
    }
}

static const FlowEvents flow_events = {on_delivered_down, on_delivered_up, produce, on_alarm};

/* Whether all that was asked has been answered and has crossed the link. */
static bool is_at_rest(const Connection *connection)
{
    return connection->protocol && connection->protocol->backlog(connection->protocol).is_at_rest &&
           !connection->marks.length && !evbuffer_get_length(connection->travelling);
}

/* A client that sends whole URLs uses one connection for any host, so each of its requests is routed anew. */
static void leave_route(Connection *connection)
{
    connection->protocol->free(connection->protocol);
    connection->protocol = NULL;
    entrance_reopen(connection->entrance, &connection->route);
    connection->route = (Route){0};
    connection->arrived_upto = connection->metered_upto = 0;
    connection->routed = false;
}

/* The ClientHello or the first request is read at once, for the host that decides the route, and is then charged to
 * that route. */
static void find_route(Connection *connection, const uint8_t *bytes, size_t length, int64_t now_ns)
{
    TlsStep step = entrance_read(connection->entrance, bytes, length, now_ns);
    if (step == TLS_FAILED)
        end(connection);
    if (step != TLS_DONE)
        return;
    connection->tls = entrance_tls(connection->entrance);
    connection->route = entrance_route(connection->entrance, connection->all->routes, now_ns, &flow_events, connection);
    connection->routed = true;
    if (!connection->tls)
        start_protocol(connection, false);
    if (!is_shaped(connection)) {
        consume(connection);
        return;
    }
    flow_write(connection->route.flow, UP, entrance_hello_bytes(connection->entrance));
    connection->arrived_upto = flow_written_bytes(connection->route.flow, UP);
}

/* A free handshake ends in the middle of a read: what follows it has to cross the link. */
static void finish_free_handshake(Connection *connection)
{
    if (!shake_hands(connection))
        end(connection);
    size_t rest = evbuffer_get_length(connection->arrived);
    if (connection->protocol && rest) {
        evbuffer_add_buffer(connection->travelling, connection->arrived);
        flow_write(connection->route.flow, UP, rest);
    }
}

static void receive(Connection *connection, int64_t now_ns)
{
    uint8_t bytes[READ_BYTES];
    ssize_t length = read(connection->socket, bytes, sizeof bytes);
    if (length == 0) {
        end_input(connection);
        produce(connection);
    } else if (length < 0 && errno != EAGAIN && errno != EINTR) {
        end(connection);
    }
    if (length <= 0)
        return;
    connection->was_active = true;
    if (entrance_is_shared(connection->entrance) && is_at_rest(connection))
        leave_route(connection);
    evbuffer_add(is_shaped(connection) ? connection->travelling : connection->arrived, bytes, (size_t)length);
    if (!connection->routed)
        find_route(connection, bytes, (size_t)length, now_ns);
    else if (is_shaped(connection))
        flow_write(connection->route.flow, UP, (uint64_t)length);
    else if (connection->route.flow)
        finish_free_handshake(connection);
    else
        consume(connection);
    stir(connection);
}

static void on_socket(G_GNUC_UNUSED int socket, short what, void *data)
{
    Connection *connection = data;
    Connections *all = connection->all;
    int64_t now_ns = all->begin_turn(all->server);
    if (what & EV_WRITE)
        stir(connection);
    else if (what & EV_TIMEOUT)
        end(connection);
    else if (!connection->over)
        receive(connection, now_ns);
    all->end_turn(all->server);
}

void connection_free(Connection *connection)
{
    g_clear_pointer(&connection->route.flow, flow_close);
    if (connection->protocol)
        connection->protocol->free(connection->protocol);
    entrance_free(connection->entrance);
    g_queue_clear_full(&connection->marks, g_free);
    evbuffer_free(connection->travelling);
    evbuffer_free(connection->arrived);
    evbuffer_free(connection->sealed);
    evbuffer_free(connection->due);
    event_free(connection->readable);
    event_free(connection->writable);
    event_free(connection->silent);
    close(connection->socket);
    g_free(connection);
}

/* A client that is gone refuses the first bytes that reach it. */
static bool was_refused(const Connection *connection)
{
    int fault = 0;
    socklen_t size = sizeof fault;
    return getsockopt(connection->socket, SOL_SOCKET, SO_ERROR, &fault, &size) != 0 || fault;
}

static void write_due(Connection *connection)
{
    for (int round = 0; round < MOST_ROUNDS && evbuffer_get_length(connection->due); round++) {
        int written = evbuffer_write(connection->due, connection->socket);
        connection->was_active |= written > 0;
        if (written < 0)
            connection->over |= errno != EAGAIN && errno != EINTR;
        else if (connection->input_ended)
            connection->over |= was_refused(connection);
        restart_silence(connection);
        if (evbuffer_get_length(connection->due))
            break;
        if (connection->starved)
            produce(connection);
    }
    if (evbuffer_get_length(connection->due))
        event_add(connection->writable, NULL);
}

static void update_reading(Connection *connection)
{
    bool wanted = !connection->input_ended && evbuffer_get_length(connection->travelling) < LIMIT_UNREAD_BYTES;
    if (wanted && !connection->reading)
        event_add(connection->readable, NULL);
    else if (!wanted && connection->reading)
        event_del(connection->readable);
    connection->reading = wanted;
}

bool connection_flush(Connection *connection)
{
    write_due(connection);
    update_reading(connection);
    return !(connection->over || (!connection->protocol && has_heard_all(connection)) ||
             (connection->finished && !connection->marks.length && !evbuffer_get_length(connection->due)));
}

size_t connection_held_bytes(const Connection *connection)
{
    const Protocol *protocol = connection->protocol;
    return evbuffer_get_length(connection->travelling) + evbuffer_get_length(connection->arrived) +
           evbuffer_get_length(connection->sealed) + evbuffer_get_length(connection->due) +
           (size_t)connection->alarm_count * ALARM_BYTES + (protocol ? protocol->backlog(protocol).held_bytes : 0);
}

bool connection_awaits_client(const Connection *connection)
{
    const Flow *flow = connection->route.flow;
    bool is_on_link =
        connection->marks.length || (flow && flow_delivered_bytes(flow, UP) < flow_written_bytes(flow, UP));
    return !is_on_link && (!connection->protocol || connection->protocol->backlog(connection->protocol).is_midway);
}

Connection *connection_new(Connections *connections, int socket, int64_t now_ns)
{
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){
        .place.data = connection,
        .stirred_place.data = connection,
        .all = connections,
        .socket = socket,
        .active_ns = now_ns,
        .readable = event_new(connections->events, socket, EV_READ | EV_PERSIST, on_socket, connection),
        .writable = event_new(connections->events, socket, EV_WRITE, on_socket, connection),
        .silent = evtimer_new(connections->events, on_socket, connection),
        .travelling = evbuffer_new(),
        .arrived = evbuffer_new(),
        .sealed = evbuffer_new(),
        .due = evbuffer_new(),
    };
    connection->entrance =
        entrance_new(connections->tls, connection->arrived, connection->sealed, connection->due, now_ns);
    update_reading(connection);
    return connection;
}
