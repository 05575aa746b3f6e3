#include "proxy/server.h"

#include "proxy/aliases.h"
#include "proxy/connection.h"
#include "proxy/conversation.h"
#include "proxy/site_request.h"
#include "proxy/tally.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { MOST_CONNECTIONS = 4096 };

/* The link keeps its own exact time, so waking less often than it has events delays only the hand-over to the socket.
 */
#define LEAST_SLEEP_NS NS_PER_MS

struct Server {
    ServerOptions options;
    Network *guesses;
    int listener, port, stop_fd;
    struct event *acceptable, *stoppable, *timer;
    Connections connections;

    /* Between start and stop. */
    GThread *thread;
    Site *site;
    uint64_t seed;
    ServerLog *log;
    Tally *tally;
    Conversations *conversations;
    int64_t timer_ns, last_timer_ns;
};

static int64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void answer(void *data, const SiteRequest *request, SiteResponse *response)
{
    Server *server = data;
    if (server->options.restarts_with_page && site_is_opened_anew(server->site, request)) {
        site_begin_load(server->site, server->seed);
        if (server->conversations)
            conversations_rewind(server->conversations);
    }
    site_answer(server->site, request, response);
    tally_add(server->tally, request, response);
}

static Conversation *open_conversation(const Server *server, const SiteRequest *request)
{
    g_autofree char *url = site_request_url(request);
    return server->conversations ? conversations_open(server->conversations, url) : NULL;
}

static Conversation *converse(void *data, const SiteRequest *request)
{
    Server *server = data;
    SiteRequest *masked = aliases_mask(site_aliases(server->site), request);
    Conversation *conversation = masked ? open_conversation(server, masked) : NULL;
    if (!conversation)
        conversation = open_conversation(server, request);
    tally_add(server->tally, request,
              &(SiteResponse){.source = conversation ? SOURCE_RECORDED : SOURCE_MISS, .masked = masked});
    g_clear_pointer(&masked, site_request_free);
    return conversation;
}

static int64_t begin_turn(void *data)
{
    Server *server = data;
    int64_t now_ns = clock_ns();
    Link *link = routes_link(server->connections.routes);
    if (link)
        link_advance(link, now_ns);
    return now_ns;
}

static void set_timer(Server *server)
{
    Link *link = routes_link(server->connections.routes);
    int64_t deadline_ns = link ? link_wake_ns(link) : TIME_NEVER;
    int64_t wake_ns = MAX(deadline_ns, server->last_timer_ns + LEAST_SLEEP_NS);
    if (wake_ns >= server->timer_ns)
        return;
    server->timer_ns = wake_ns;
    int64_t wait_us = MAX(wake_ns - clock_ns(), 0) / NS_PER_US + 1;
    event_add(server->timer, &(struct timeval){wait_us / G_USEC_PER_SEC, wait_us % G_USEC_PER_SEC});
}

/* Lateness counts only where it kept bytes from the browser. It is taken after the work, which may be the cause. */
static void end_turn(void *data)
{
    Server *server = data;
    if (connections_flush(&server->connections) && server->timer_ns != TIME_NEVER) {
        int64_t late_us = (clock_ns() - server->timer_ns) / NS_PER_US;
        server->log->timers += late_us >= 0;
        server->log->late_timers += late_us > SERVER_LATE_US;
        server->log->worst_late_us = MAX(server->log->worst_late_us, late_us);
    }
    Link *link = routes_link(server->connections.routes);
    if (link && server->timer_ns <= link_now_ns(link)) {
        server->last_timer_ns = link_now_ns(link);
        server->timer_ns = TIME_NEVER;
    }
    set_timer(server);
}

static void on_timer(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, void *data)
{
    Server *server = data;
    int64_t now_ns = begin_turn(server);
    server->timer_ns = MIN(server->timer_ns, now_ns);
    end_turn(server);
}

static void on_acceptable(int listener, G_GNUC_UNUSED short what, void *data)
{
    Server *server = data;
    int socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket >= 0 && server->connections.open.length < MOST_CONNECTIONS)
        connections_accept(&server->connections, socket, clock_ns());
    else if (socket >= 0)
        close(socket);
    else if (errno == EMFILE || errno == ENFILE)
        g_usleep(1000); /* the listener stays readable until a connection closes */
}

static void on_stop(int fd, G_GNUC_UNUSED short what, void *data)
{
    eventfd_t count;
    eventfd_read(fd, &count);
    event_base_loopbreak(data);
}

/* Connections inherit these. The real socket must add no delay of its own, as Nagle's rule or the pacing of a system
 * that defaults to BBR would, and a small buffer stays in the processor's cache. */
static void tune(int listener)
{
    const int on = 1, buffer_bytes = 128 << 10;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(listener, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(listener, IPPROTO_TCP, TCP_CONGESTION, "reno", sizeof "reno");
}

static bool listen_on_loopback(Server *server, GError **error)
{
    struct sockaddr_in address = {AF_INET, htons((uint16_t)server->options.port), {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    server->listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (server->listener >= 0)
        tune(server->listener);
    if (server->listener < 0 || bind(server->listener, (struct sockaddr *)&address, size) ||
        listen(server->listener, SOMAXCONN) || getsockname(server->listener, (struct sockaddr *)&address, &size))
        return errno == EADDRINUSE
                   ? error_set(error, "port %d is in use; stop what listens there, or choose another --port",
                               server->options.port)
                   : error_set(error,
                               "cannot listen on port %d of 127.0.0.1: %s; choose another --port, or bring the "
                               "loopback interface up",
                               server->options.port, g_strerror(errno));
    server->port = ntohs(address.sin_port);
    return true;
}

static bool make_events(Server *server, GError **error)
{
    struct event_config *config = event_config_new();
    event_config_set_flag(config,
                          EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME | EVENT_BASE_FLAG_NOLOCK);
    struct event_base *events = server->connections.events = event_base_new_with_config(config);
    event_config_free(config);
    server->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (!events || server->stop_fd < 0)
        return error_set(error, "cannot set up the server's event loop: %s", g_strerror(errno));
    server->acceptable = event_new(events, server->listener, EV_READ | EV_PERSIST, on_acceptable, server);
    server->stoppable = event_new(events, server->stop_fd, EV_READ | EV_PERSIST, on_stop, events);
    server->timer = evtimer_new(events, on_timer, server);
    event_add(server->acceptable, NULL);
    event_add(server->stoppable, NULL);
    return true;
}

Server *server_new(const ServerOptions *options, GError **error)
{
    g_autoptr(Server) server = g_new(Server, 1);
    *server = (Server){
        .options = *options,
        .guesses = network_new(),
        .listener = -1,
        .stop_fd = -1,
        .connections = {
            .answer = answer, .converse = converse, .begin_turn = begin_turn, .end_turn = end_turn, .server = server}};
    if (!options->network)
        server->options.network = server->guesses;
    server->options.conditions = conditions_resolve(&options->conditions, server->options.network);
    if (!listen_on_loopback(server, error) || !make_events(server, error))
        return NULL;
    server->connections.tls = tls_server_new(server->options.network, error);
    return server->connections.tls ? g_steal_pointer(&server) : NULL;
}

void server_free(Server *server)
{
    if (!server)
        return;
    server_log_free(server_stop(server));
    tls_server_free(server->connections.tls);
    g_clear_pointer(&server->acceptable, event_free);
    g_clear_pointer(&server->stoppable, event_free);
    g_clear_pointer(&server->timer, event_free);
    g_clear_pointer(&server->connections.events, event_base_free);
    if (server->listener >= 0)
        close(server->listener);
    if (server->stop_fd >= 0)
        close(server->stop_fd);
    network_free(server->guesses);
    g_free(server);
}

int server_port(const Server *server)
{
    return server->port;
}

const char *server_spki(const Server *server)
{
    return tls_server_spki(server->connections.tls);
}

static void *serve(void *data)
{
    Server *server = data;
    prctl(PR_SET_TIMERSLACK, 1);
    event_base_dispatch(server->connections.events);
    return NULL;
}

ServerLog *server_log_new(void)
{
    ServerLog *log = g_new0(ServerLog, 1);
    log->misses = g_ptr_array_new_with_free_func((GDestroyNotify)miss_free);
    log->stubbed = g_ptr_array_new_with_free_func((GDestroyNotify)miss_free);
    log->synthesised = g_ptr_array_new_with_free_func((GDestroyNotify)miss_free);
    return log;
}

void server_start(Server *server, Site *site, uint64_t seed)
{
    site_begin_load(site, seed);
    server->site = site;
    server->seed = seed;
    server->connections.routes = routes_new(server->options.network, &server->options.conditions, seed);
    server->log = server_log_new();
    server->tally = tally_new(site, server->log, server->options.on_miss);
    g_autoptr(GError) unreadable = NULL;
    server->conversations = conversations_new(site_archive(site), &unreadable);
    if (server->conversations)
        conversations_heed_aliases(server->conversations, site_aliases(site));
    server->log->problem = unreadable ? g_strdup(unreadable->message) : NULL;
    server->timer_ns = TIME_NEVER;
    server->thread = g_thread_new("server", serve, server);
}

ServerLog *server_stop(Server *server)
{
    if (!server->thread)
        return NULL;
    eventfd_write(server->stop_fd, 1);
    g_thread_join(g_steal_pointer(&server->thread));
    event_del(server->timer);
    connections_close_all(&server->connections);
    g_clear_pointer(&server->connections.routes, routes_free);
    if (server->conversations)
        tally_add_misses(server->tally, conversations_misses(server->conversations));
    g_clear_pointer(&server->conversations, conversations_free);
    g_clear_pointer(&server->tally, tally_finish);
    return g_steal_pointer(&server->log);
}

void server_log_free(ServerLog *log)
{
    if (!log)
        return;
    g_ptr_array_unref(log->misses);
    g_ptr_array_unref(log->stubbed);
    g_ptr_array_unref(log->synthesised);
    g_free(log->problem);
    g_free(log);
}
