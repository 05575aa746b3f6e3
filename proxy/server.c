#include "proxy/server.h"

#include "proxy/aliases.h"
#include "proxy/connections.h"
#include "proxy/conversation.h"
#include "proxy/navigations.h"
#include "proxy/rebinding.h"
#include "proxy/reply.h"
#include "proxy/site_request.h"
#include "proxy/tally.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { CHORES_US = 250 * 1000 };

/* The link keeps its own exact time, so waking less often than it has events delays only the hand-over to the socket.
 */
#define LEAST_SLEEP_NS NS_PER_MS

struct Server {
    ServerOptions options;
    Network *guesses;
    int listener, port, stop_fd;
    struct event *acceptable, *stoppable, *timer, *chores;
    Connections connections;

    /* Between start and stop. */
    GThread *thread;
    Site *site;
    uint64_t seed;
    ServerLog *log;
    Tally *tally;             /* NULL with a journal */
    Navigations *navigations; /* NULL if call order never starts again */
    Conversations *conversations;
    guint noted_messages; /* of their misses, in the journal */
    int64_t turn_ns, timer_ns, last_timer_ns;
    bool saw_dist; /* in this turn */
};

static int64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void restart_call_order(Server *server)
{
    site_begin_load(server->site, server->seed);
    if (server->conversations)
        conversations_rewind(server->conversations);
}

static void take_up_rebuild(Server *server)
{
    server->site = live_site_current(server->options.live);
    restart_call_order(server);
    if (server->conversations)
        conversations_heed_aliases(server->conversations, site_aliases(server->site));
}

static void note(Server *server, const SiteRequest *request, const SiteResponse *response)
{
    if (server->options.journal)
        journal_add(server->options.journal, request, response);
    else
        tally_add(server->tally, request, response);
}

static void refuse_rebound(Server *server, const SiteRequest *request, SiteResponse *response)
{
    reply_bare(response, SOURCE_MISS, 403);
    response->problem = "refused, as any web page could point a public name at this port; use the printed flags, the "
                        "proxy, localhost or an IP address";
    note(server, request, response);
}

static void answer(void *data, const SiteRequest *request, const Approach *approach, SiteResponse *response)
{
    Server *server = data;
    LiveSite *live = server->options.live;
    if (approach->is_bare && !site_archive(server->site) && rebinding_is_possible(request, server->port)) {
        refuse_rebound(server, request, response);
        return;
    }
    /* All the requests of a turn were sent before its first is answered, so one look at the dist serves for them. */
    if (live && !server->saw_dist && live_site_refresh(live))
        take_up_rebuild(server);
    server->saw_dist = true;
    if (server->navigations && navigations_begin(server->navigations, request, approach->prompt))
        restart_call_order(server);
    site_answer(server->site, request, response);
    if (server->navigations)
        navigations_end(server->navigations, response);
    if (live)
        live_site_hold(live, response);
    note(server, request, response);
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
    SiteResponse response = {.source = SOURCE_MISS, .status = 404};
    if (conversation)
        conversation_handshake(conversation, NULL, &response);
    response.masked = masked;
    note(server, request, &response);
    site_response_clear(&response);
    g_clear_pointer(&masked, site_request_free);
    return conversation;
}

static int64_t begin_turn(void *data)
{
    Server *server = data;
    int64_t now_ns = server->turn_ns = clock_ns();
    server->saw_dist = false;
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
    if (connections_flush(&server->connections, server->turn_ns) && server->timer_ns != TIME_NEVER) {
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
    if (socket >= 0)
        connections_accept(&server->connections, socket, clock_ns());
    else if ((errno == EMFILE || errno == ENFILE || errno == ENOMEM || errno == ENOBUFS) &&
             !connections_evict(&server->connections))
        event_del(server->acceptable); /* it stays readable, so it rests until the next chores */
}

/* A conversation only lists the messages that it has no answer for. */
static void note_unknown_messages(Server *server)
{
    if (!server->options.journal || !server->conversations)
        return;
    const GPtrArray *misses = conversations_misses(server->conversations);
    for (; server->noted_messages < misses->len; server->noted_messages++) {
        const Miss *miss = misses->pdata[server->noted_messages];
        g_autofree char *operation = miss->operation ? g_strdup_printf(" (%s)", miss->operation) : g_strdup("");
        journal_say(server->options.journal, "%s %s%s: a message that is not in the recording", miss->method, miss->url,
                    operation);
    }
}

static void on_chores(G_GNUC_UNUSED int fd, G_GNUC_UNUSED short what, void *data)
{
    Server *server = data;
    event_add(server->acceptable, NULL);
    note_unknown_messages(server);
    connections_close_stalled(&server->connections, clock_ns());
    if (server->options.live && live_site_refresh_if_settled(server->options.live))
        take_up_rebuild(server);
}

static void on_stop(int fd, G_GNUC_UNUSED short what, void *data)
{
    eventfd_t count;
    eventfd_read(fd, &count);
    event_base_loopbreak(data);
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
    server->chores = event_new(events, -1, EV_PERSIST, on_chores, server);
    event_add(server->acceptable, NULL);
    event_add(server->stoppable, NULL);
    event_add(server->chores, &(struct timeval){0, CHORES_US});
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
    server->connections.most_open = connections_most_possible();
    server->listener = listener_open(&options->address, &server->port, error);
    if (server->listener < 0 || !make_events(server, error))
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
    g_clear_pointer(&server->chores, event_free);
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

char *server_add_authority(Server *server, GError **error)
{
    return tls_server_add_authority(server->connections.tls, error);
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
    server->connections.meter = server->log->meter = server->options.journal ? NULL : meter_new(clock_ns());
    server->tally = server->options.journal ? NULL : tally_new(site, server->log);
    if (server->options.restarts_with_page && site_archive(site))
        server->navigations = navigations_new(site_archive(site));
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
    note_unknown_messages(server);
    server->noted_messages = 0;
    g_clear_pointer(&server->navigations, navigations_free);
    if (server->conversations && server->tally)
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
    meter_free(log->meter);
    g_free(log->problem);
    g_free(log);
}
