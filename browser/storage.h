/* A context's localStorage, outside a load. It is reached through a stand-in document in a tab that is closed again,
 * so the page finds it in place and pays nothing for it. */
#pragma once

#include "browser/context.h"

/* Sets the items of `state`. One that Chrome refuses is no error. */
bool storage_fill(Context *context, const SiteState *state, GError **error);

/* Undoes storage_fill, however far it came. */
bool storage_restore(Context *context, GError **error);

/* Adds to `state` the items of the origin of `url`. */
bool storage_read(Context *context, const char *url, SiteState *state, GError **error);

/* Adds `pairs`, an array of [key, value]. */
void storage_add_pairs(SiteState *state, const char *origin, const json_t *pairs);
