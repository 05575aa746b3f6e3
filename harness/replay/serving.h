/* The replay server alone, for clients that we do not control. */
#pragma once

#include "proxy/server.h"

/* What it points to must outlive the serving. */
typedef struct {
    const Archive *archive; /* may be NULL */
    const char *dist;       /* may be NULL */
    DocumentMode document;
    const Stub *stubs;
    size_t stub_count;
    Conditions conditions;
    const char *rating; /* the effectiveType for Chrome to force, or NULL */
    ListenAddress address;
    const char *ca_cert; /* the file to write, or NULL */
    bool is_quiet;       /* hits are not logged */
    uint32_t seed;
} ServingOptions;

/* It owns all that it points to. */
typedef struct {
    ListenAddress address;   /* with the port that it got */
    char *authority;         /* HOST:PORT, for a client on this machine */
    char *ca_cert;           /* an absolute path, or NULL */
    GPtrArray *chrome_flags; /* char * */
    GPtrArray *warnings;     /* char * */
    BodyStore *store;
    Journal *journal;
    LiveSite *live; /* with a dist */
    Site *site;     /* without */
    Server *server;
} Serving;

/* Answers from now on, and logs to stderr. */
Serving *serving_start(const ServingOptions *options, GError **error);

/* Returns once a signal has come. */
void serving_wait(void);

void serving_free(Serving *serving);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Serving, serving_free)
