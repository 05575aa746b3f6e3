/* The page's own response when a dist is laid over a recording. */
#pragma once

#include "proxy/dist.h"
#include "proxy/site.h"

/* It owns all that it points to. */
typedef struct {
    GBytes *html;
    GArray *headers; /* Header: the recorded ones, so changed that they suit `html` */
    GArray *pauses;  /* Pause, with offsets into `html` */
} Document;

/* The archive has a page. Appends a line (char *) to `warnings` for each doubt. */
Document *document_new(const Archive *archive, const Dist *dist, DocumentMode mode, GPtrArray *warnings,
                       GError **error);
void document_free(Document *document);

/* The dist's HTML for the recorded `page`; NULL if it has none. */
const DistFile *document_source(const Dist *dist, const Entry *page);

/* The files (DistFile *) that the tags of `html`, served at `url`, load. The caller owns the array alone. */
GPtrArray *document_files(GBytes *html, const char *url, const Dist *dist);
