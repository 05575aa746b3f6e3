/* What the values in an archive may be. */
#pragma once

#include "archives/fields.h"

#define MAX_MS 86400e3
#define MAX_BYTES 1e15
#define MAX_EPOCH_S 253402300799.0 /* the end of the year 9999 */

extern const TextRule a_hash, a_salt, a_url, a_mount, a_method, an_inner_path, an_encoding, a_rating, a_same_site;
