/* The script chain: what the gate request waited for, link by link.
 *
 *   document <-- entry.js <-- route.js <-- gate      the gate's stack also holds vendor.js, which arrived earlier
 *
 * Of the scripts on a request's initiator stack, the link is the one that finished loading last.
 */
#pragma once

#include "archives/archive.h"
#include "browser/load.h"

/* Indices (guint) into the requests of `load`, and so of `run`, its waterfall: from the document to the gate. Empty if
 * the run has no gate. The caller owns the array. */
GArray *chain_find(const Load *load, const Run *run);
