/* Modules of which a page needs one, and which a build has all of: locales, themes, a highlighter's languages. */
#pragma once

#include <stdbool.h>

/* Whether the source with this plain name is such a variant. If so it sets `group`, such as "src/locales/", and
 * `variant`, such as "de", which the caller frees. */
bool siblings_split(const char *name, char **group, char **variant);
