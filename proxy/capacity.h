/* What a recording may ask of a server. An archive's reader checks each value alone; these are the totals, and the
 * lists whose length multiplies the cost of every request. */
#pragma once

#include "archives/archive.h"

enum {
    CAPACITY_BODIES_MB = 16000, /* decoded, each distinct body once */
    CAPACITY_SOCKETS_MB = 512,  /* the messages of all WebSockets, which are held in memory */
    CAPACITY_HEADERS_KB = 1000, /* of one response, with those of its 103 */
    CAPACITY_URL_KB = 2100,     /* Chrome's own limit */
    CAPACITY_MOUNTS = 1000,
    CAPACITY_IGNORED_PARAMS = 1000,
};

/* Reads no body. */
bool capacity_check(const Archive *archive, GError **error);
