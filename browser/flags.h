/* Chrome's command line. */
#pragma once

#include "base/error.h"

/* Our flags (char *), then those of `more`, which may be NULL, with each feature list merged into one flag. Fails on
 * what is not a flag, or would take the profile or the connection from us. The caller owns the array and its strings.
 */
GPtrArray *flags_for_launch(const char *const *more, GError **error);
