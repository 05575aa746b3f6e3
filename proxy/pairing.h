/* Which children of an element in one version of a document are which in another. Equal nodes pair first, then ever
 * less alike ones, each in order; the time is linear. */
#pragma once

#include "proxy/html.h"

typedef struct {
    const Html *html;
    const GPtrArray *nodes; /* HtmlNode *; a NULL takes no part */
} Siblings;

/* A table from nodes of `left` to nodes of `right`, which the caller owns. With `is_revision`, one side was made from
 * the other, so an inline script that is left over on each side is one script, edited. A left tag that loads a file
 * pairs with one of another name only if it is in `renamable` (a set of nodes); NULL lets all. */
GHashTable *pairing_new(Siblings left, Siblings right, bool is_revision, GHashTable *renamable);
