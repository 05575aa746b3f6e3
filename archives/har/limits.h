/* What a HAR may take. It has at most ARCHIVE_MAX_ENTRIES entries, and nests at most OUTLINE_MAX_DEPTH deep. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define HAR_MAX_BYTES INT64_C(4000000000) /* of the file, of all that it unpacks to, and of all bodies together */

enum {
    HAR_MAX_ENTRY_BYTES = 700 * 1000 * 1000, /* the largest body of an archive, in base64 */
    HAR_MAX_ENTRY_VALUES = 500 * 1000,
    HAR_MAX_FILES = 200 * 1000 + 1, /* in a zip: the HAR, and two for each entry */
    /* Compressed data may unpack to this much, and beyond it to so many times its size. */
    HAR_FREE_UNPACKED_BYTES = 100 * 1000 * 1000,
    HAR_MAX_EXPANSION = 100,
};

/* Fails if the process could not have this much more memory. GLib would abort when it ran out. */
bool har_check_room(uint64_t bytes, GError **error);
