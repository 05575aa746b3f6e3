/* Link headers that name files of the deployed build, fitted to a dist. */
#pragma once

#include "proxy/bundles.h"

/* It owns nothing. */
typedef struct {
    const Bundles *bundles;
    const char *page_url;
    GHashTable *urls;    /* DistFile to the URL by which the document loads it */
    GPtrArray *warnings; /* char *; appended to */
} LinkContext;

/* `value`, where a link to an old bundle leads to its successor or is left out; NULL if none is left. `place` names the
 * header in a warning. The caller frees the result. */
char *links_fit(const char *value, const LinkContext *context, const char *place);
