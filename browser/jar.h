/* A context's cookies: those that a load starts with, and in the user's own profile, putting back what they replaced.
 * Only cookies that we set are put back, so a session that the site renews meanwhile stays valid. Those that the site
 * creates for the page's host are deleted if the load had a query or a cookie of ours, which may select a build. */
#pragma once

#include "browser/context.h"

/* All of them, as an object by cookie_identity. The caller owns it. */
json_t *jar_read(Context *context, GError **error);

/* Sets those of options->state, then options->cookies. Only one of the latter is an error if Chrome refuses it. */
bool jar_fill(Context *context, const LoadOptions *options, GError **error);

/* Undoes jar_fill, however far it came. */
bool jar_restore(Context *context, GError **error);
