/* One loopback listener that answers for every host, behind the link model. It never opens a connection. */
#pragma once

#include "proxy/conditions.h"
#include "proxy/miss.h"

typedef struct Server Server;

typedef struct {
    int port;               /* 0: any */
    const Network *network; /* must outlive the server; NULL: network_new's guesses */
    Conditions conditions;
    bool restarts_with_page; /* call order starts again whenever a client opens the page anew */
    /* Called, if set, on the server's thread for each miss and each problem. */
    void (*on_miss)(const Miss *miss, const char *problem);
} ServerOptions;

/* What happened between server_start and server_stop. It owns all that it points to. */
typedef struct {
    guint answers[SOURCE_COUNT];      /* by Source */
    guint dist_code;                  /* answers from the dist that a browser asked for as a script or a style sheet */
    GPtrArray *misses;                /* Miss *, each once */
    GPtrArray *stubbed, *synthesised; /* Miss *, each once: what got such an answer */
    char *problem;                    /* the first body that could not be read, or NULL */
    bool compressed;                  /* some answer waited for compression */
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

/* Serves `site` on a thread of its own, from a cold, idle network. The site is the server's until it stops. */
void server_start(Server *server, Site *site, uint64_t seed);

/* Closes every connection. NULL if the server was not started. */
ServerLog *server_stop(Server *server);
ServerLog *server_log_new(void);
void server_log_free(ServerLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ServerLog, server_log_free)
