/* Which of a HAR's documents is the page, and the order in which a replay of it meets the entries. */
#pragma once

#include "archives/har/har.h"

/* It borrows the entries from the Har, and owns the rest. */
typedef struct {
    /* HarEntry *, by start from `first` on, and then those before it: of two answers to one call, a replay gives this
     * page's own first. */
    GPtrArray *entries;
    const HarEntry *first; /* the page, or the first redirect to it; with no page, the first entry */
    const HarEntry *page;  /* NULL if the HAR has no HTML document */
    char *url, *final_url;
    GPtrArray *other_pages; /* HarEntry *: the documents of the HAR's other visits */
} Visit;

/* `url` names the page or a redirect to it; NULL for the first page. */
Visit *visit_new(const Har *har, const char *url, GError **error);
void visit_free(Visit *visit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Visit, visit_free)
