/* One listener that answers for every host, directly or as a proxy, behind the link model. It never opens a connection.
 */
#pragma once

#include "proxy/conditions.h"
#include "proxy/journal.h"
#include "proxy/listener.h"
#include "proxy/live_site.h"
#include "proxy/meter.h"
#include "proxy/miss.h"

typedef struct Server Server;

typedef struct {
    ListenAddress address;  /* all zeros: any port of 127.0.0.1 */
    const Network *network; /* must outlive the server; NULL: network_new's guesses */
    Conditions conditions;
    bool restarts_with_page; /* call order starts again with each navigation */

    /* For a server that runs long. Either may be NULL, and must outlive the server. */
    Journal *journal; /* gets each answer, in place of the ServerLog */
    LiveSite *live;   /* replaces the site once its dist is rebuilt; needs a journal */
} ServerOptions;

/* What happened between server_start and server_stop. It owns all that it points to. */
typedef struct {
    guint answers[SOURCE_COUNT];      /* by Source */
    guint dist_code;                  /* answers from the dist that a browser asked for as a script or a style sheet */
    GPtrArray *misses;                /* Miss *, each once */
    GPtrArray *stubbed, *synthesised; /* Miss *, each once: what got such an answer */
    char *problem;                    /* the first body that could not be read, or NULL */
    bool compressed;                  /* some answer waited for compression */
    Meter *meter;                     /* NULL with a journal; empty if unthrottled */
    guint timers;
    guint late_timers; /* those that were over SERVER_LATE_US late */
    int64_t worst_late_us;
} ServerLog;

enum { SERVER_LATE_US = 5000 };

/* Listens, but answers nothing until it is started. */
Server *server_new(const ServerOptions *options, GError **error);
void server_free(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)

int server_port(const Server *server);

/* The base64 SHA-256 of the key of all its certificates. The server owns it. */
const char *server_spki(const Server *server);

/* Has a new authority sign its certificates, and returns that one's as PEM, which the caller frees. At most once, and
 * before the server is started. */
char *server_add_authority(Server *server, GError **error);

/* Serves `site` on a thread of its own, from a cold, idle network. The site is the server's until it stops. */
void server_start(Server *server, Site *site, uint64_t seed);

/* Closes every connection. NULL if the server was not started. */
ServerLog *server_stop(Server *server);
ServerLog *server_log_new(void);
void server_log_free(ServerLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ServerLog, server_log_free)
