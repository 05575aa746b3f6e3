/* What to answer: a recording, a dist, or a dist laid over a recording. It knows nothing of sockets or time.
 * One thread at a time may use a Site. */
#pragma once

#include "archives/archive.h"

typedef enum { DOCUMENT_MERGED, DOCUMENT_LOCAL, DOCUMENT_RECORDED } DocumentMode;

/* Encoded bodies by content hash: on disk, with the recently used in a bounded part of memory. Sites may share one. */
typedef struct BodyStore BodyStore;

BodyStore *body_store_new(GError **error);
void body_store_free(BodyStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BodyStore, body_store_free)

/* An answer for a call that was never recorded. */
typedef struct {
    const char *method, *url; /* the URL may be a path on the page's origin; with no query, it matches any */
    const char *file;
} Stub;

/* A value that the page has in this replay, and the placeholder that the archive has for it. */
typedef struct {
    const char *value, *placeholder;
} Alias;

typedef struct {
    const Archive *archive; /* NULL: the dist answers for every host. Must outlive the site */
    const char *dist;       /* NULL: the recording alone */
    DocumentMode document;
    BodyStore *store;  /* must outlive the site */
    const Stub *stubs; /* like the aliases, they are copied */
    size_t stub_count;
    const Alias *aliases;
    size_t alias_count;
} SiteOptions;

typedef struct Site Site;
typedef struct Aliases Aliases;

/* Quick however large the dist: bodies are read and compressed when first needed. */
Site *site_new(const SiteOptions *options, GError **error);
void site_free(Site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_free)

/* NULL if it has none. */
const Archive *site_archive(const Site *site);

/* The site owns them. */
const Aliases *site_aliases(const Site *site);

/* Lines (char *) on what about this dist and recording makes a result less sure. The site owns them. */
const GPtrArray *site_warnings(const Site *site);

/* Whether SiteOptions.stubs[index] has answered a request, in any load so far. */
bool site_stub_was_asked(const Site *site, size_t index);

/* Compresses ahead of need, on a thread of the lowest priority, until all is done or the site is freed. What the
 * document names comes first. For a server whose loads we do not control. */
void site_prepare_in_background(Site *site);

/* Starts call order again. Two sites with one seed give the same request the same server time. */
void site_begin_load(Site *site, uint64_t seed);

/* Strings are borrowed for the call. A header that was not sent is NULL. */
typedef struct {
    const char *method, *scheme, *authority, *path; /* the path has the query */
    const char *accept_encoding, *content_type;
    const char *fetch_dest; /* sec-fetch-dest */
    GBytes *body;           /* NULL if there is none */
    const char *accept;     /* over plain HTTP, the only sign of a navigation */
    const char *range, *origin;
    const char *preflight_method, *preflight_headers; /* access-control-request-* */
} SiteRequest;

typedef enum {
    SOURCE_MISS,
    SOURCE_RECORDED,
    SOURCE_DIST,
    SOURCE_DOCUMENT,
    SOURCE_STUB,
    SOURCE_SYNTHESISED, /* a preflight that the archive lacks. It lets its call through, even to be a miss */
    SOURCE_COUNT
} Source;

/* Its headers and pauses are valid until site_response_clear, and no longer than the site. */
typedef struct {
    Source source;
    int status;            /* 0: fail the request, as it failed in the recording */
    const Header *headers; /* all of them, with content-length and content-encoding */
    size_t header_count;
    uint32_t header_bytes; /* what the real server's headers took on the wire; 0 if unknown */
    GBytes *body;          /* encoded; a reference that the caller owns; NULL if there is none */
    int64_t server_us;
    const Pause *pauses; /* with offsets into the encoded body */
    size_t pause_count;
    bool stays_open;     /* the response does not end with its body */
    const Header *hints; /* those of a 103 ahead of the response */
    size_t hint_count;
    int64_t hints_us; /* at most server_us */
    bool is_code;     /* it is a script or a style sheet of the dist */
    /* The request with placeholders for the aliases in it, which is the one to report; NULL if it has none. */
    const SiteRequest *masked;
    void *held; /* private: what was made for this answer alone */
    GDestroyNotify release;
    bool compressed_now; /* the answer had to wait for compression, so the load's times are void */
    const char *problem; /* why a body could not be read (the status is then 500), or NULL; owned by the site */
} SiteResponse;

/* Always answers; a miss is a 404. */
void site_answer(Site *site, const SiteRequest *request, SiteResponse *response);
void site_response_clear(SiteResponse *response);
