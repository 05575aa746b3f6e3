/* A request that the recording has no answer for, and why. A Miss owns all that it points to. */
#pragma once

#include "proxy/site.h"

typedef struct {
    char *method;
    char *url;
    char *operation;                    /* what its body names (GraphQL, JSON-RPC), or NULL */
    char *nearest_method, *nearest_url; /* the most alike recorded request; NULL if none is */
    char *difference;                   /* from that one, in words; NULL if none is */
} Miss;

/* With only its method, URL and operation. Quick. */
Miss *miss_new(const SiteRequest *request);
void miss_free(Miss *miss);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Miss, miss_free)

/* Adds the nearest recorded request: one to the same endpoint, or else one with a like URL. The difference names
 * parameters and fields, never their values. It may be slow, so it is not for the middle of a timed load. */
void miss_explain(Miss *miss, Site *site, const SiteRequest *request);

/* The same for any thread, as it only reads `archive`, which may be NULL. */
void miss_explain_from(Miss *miss, const Archive *archive, const SiteRequest *request);
