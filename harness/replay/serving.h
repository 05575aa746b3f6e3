/* The replay server alone, for a browser that we do not control. */
#pragma once

#include "proxy/server.h"

typedef struct {
    const Archive *archive; /* may be NULL; must outlive the serving */
    const char *dist;       /* may be NULL */
    DocumentMode document;
    const Stub *stubs;
    size_t stub_count;
    Conditions conditions;
    const char *rating; /* the effectiveType for Chrome to force, or NULL */
    int port;           /* 0: any */
    uint32_t seed;
} ServingOptions;

/* It owns all that it points to. */
typedef struct {
    int port;
    GPtrArray *chrome_flags; /* char * */
    GPtrArray *warnings;     /* char * */
    BodyStore *store;
    Site *site;
    Server *server;
} Serving;

/* Answers from now on, and logs each miss. */
Serving *serving_start(const ServingOptions *options, GError **error);

/* Returns once a signal has come. */
void serving_wait(void);

void serving_free(Serving *serving);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Serving, serving_free)
