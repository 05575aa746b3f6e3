/* The pictures of one page, as files. */
#pragma once

#include "harness/parity/judge/pictures.h"

/* Writes those that can be had from the first render of each build, which may have none, and removes earlier ones.
 * Returns the `evidence` of page.h, as a new object. */
json_t *evidence_write(const char *folder, const Renders *originals, const Renders *currents, const Pictures *pictures,
                       GError **error);
