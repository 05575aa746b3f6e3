/* What makes a load get one variant of a config and no other, for `field` and `record` alike. The caller owns each
 * result. */
#pragma once

#include "harness/config/config.h"

/* `login`, which may be NULL, with the variant's cookies in place of all of their names. */
SiteState *selection_state(const ConfigVariant *variant, const SiteState *login);

/* Those of `given` ("name=value"; NULL-terminated, or NULL) that have the name of none of the variant's cookies. */
char **selection_cookies(const ConfigVariant *variant, const char *const *given);

/* The config's list, then `given`. */
char **selection_block(const Config *config, const char *const *given);

/* Refuses another page than the variant's own if a cookie that selects the variant would not be sent to it. */
bool selection_check_url(const ConfigVariant *variant, const char *url, GError **error);
