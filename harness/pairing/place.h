/* Where a load ended. A page may route by its fragment, and may write a fresh id into its own address on each load. */
#pragma once

#include "archives/archive.h"

/* Each level leaves out more than the one before. */
typedef enum {
    PLACE_WHOLE,
    PLACE_ROUTE, /* the path, and the fragment up to its parameters */
    PLACE_PATH,
    PLACE_LEVELS
} PlaceLevel;

/* Equal for two URLs that are one place at that level. The caller frees it. */
char *place_key(const Archive *archive, const char *url, PlaceLevel level);

/* Whether `url` looks like that of a login page. */
bool place_is_login(const char *url);
