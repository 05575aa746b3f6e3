/* The requests of one load, put together from DevTools' network events. No I/O.
 *
 * Events are matched by request id alone, as a frame's or a worker's own request starts in one session and ends in
 * another. A redirect keeps its id, so an id has a list of hops. */
#pragma once

#include "browser/devtools.h"
#include "browser/load.h"

typedef struct {
    char *id;
    char *first_session, *last_session;
    GPtrArray *hops;        /* LoadRequest *, which the Load owns */
    GPtrArray *raw_replies; /* json_t *: what the network stack received, for each hop that reached it */
    uint64_t read_bytes;    /* of the decoded body, by the renderer */
    bool was_sent;          /* the network stack has told what it sent */
    char *sent_length;      /* the content-length in that, or NULL */
    bool finished;
} Exchange;

typedef struct {
    Load *load;
    const char *main_frame;
    bool bodies;
    GPtrArray *exchanges; /* Exchange *, by first event */
    GHashTable *by_id;
    GHashTable *preloaded; /* URLs whose preload by Early Hints a request has taken over */
    GQueue finished;       /* Exchange *, with `bodies`: for whoever fetches them */
    const Exchange *page;  /* the last that the main frame committed */
} Requests;

/* Adds to load->requests, with times on DevTools' clock until requests_finish. The arguments must outlive it. */
Requests *requests_new(Load *load, const char *main_frame, bool bodies);
void requests_free(Requests *requests);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Requests, requests_free)

void requests_note_event(Requests *requests, const DevtoolsEvent *event);

/* Counts times from load->origin_us, and sorts by them. */
void requests_finish(Requests *requests);

/* The last hop so far, or NULL. */
LoadRequest *requests_last_hop(const Exchange *exchange);

/* The first value of a response header, owned by the hop; NULL if there is none. */
const char *requests_header(const LoadRequest *hop, const char *name);

/* Whether a response came, and is of a kind that has a body. */
bool requests_has_body(const LoadRequest *hop);

/* The bytes in the member `key` of a DevTools result that has base64Encoded. The caller owns them. */
GBytes *requests_decode(const json_t *result, const char *key);

/* Adds a GET that Early Hints caused and that no event told of. There must be a `page`. The Load owns the result. */
LoadRequest *requests_add_preload(Requests *requests, const char *url, int status, json_t *headers);

void requests_free_hop(void *hop);
