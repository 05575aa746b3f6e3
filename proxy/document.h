/* The response of the page, or of a frame, when a dist is laid over a recording. */
#pragma once

#include "base/budget.h"
#include "proxy/bundles.h"
#include "proxy/dist.h"
#include "proxy/site.h"

/* It owns all that it points to. */
typedef struct {
    GBytes *html;    /* NULL if it is the recorded body, unread */
    GArray *headers; /* Header: the recorded ones, so changed that they suit `html` */
    GArray *hints;   /* Header: likewise, those of the 103 */
    bool is_of_dist; /* `html` was made from an HTML file of the dist */
    GArray *pauses;  /* Pause, with offsets into `html` */
} Document;

/* Whether the dist may change what `entry` answers: it is the page, or another document of the dist's hosts. */
bool document_is_needed(const Dist *dist, const Entry *entry, DocumentMode mode);

/* What the documents of a site have in common. It owns nothing. */
typedef struct {
    const Archive *archive; /* it has a page */
    const Dist *dist;
    const Bundles *bundles;
    DocumentMode mode;
    Deadline deadline;
    GPtrArray *warnings; /* char *; a line is appended for each doubt */
} DocumentContext;

Document *document_new(const DocumentContext *context, const Entry *entry, GError **error);
void document_free(Document *document);

/* The dist's HTML for the recorded `page`; NULL if it has none. */
const DistFile *document_source(const Dist *dist, const Entry *page);

/* The same for the page or a frame. */
const DistFile *document_source_of(const Archive *archive, const Entry *entry, const Dist *dist);

/* False for a redirect, an error page or a frame that shows an image. */
bool document_has_html(const Entry *entry);

/* The files (DistFile *) that the tags of `html`, served at `url`, load. The caller owns the array alone. */
GPtrArray *document_files(GBytes *html, const char *url, const Dist *dist);
