/* The capacity probe. A page that never fills the link says little of it, so this fetches the page's largest static
 * file again and again, within PROBE_SECONDS and PROBE_BYTES. It never calls an API. */
#pragma once

#include "browser/load.h"

enum { PROBE_SECONDS = 4, PROBE_BYTES = 40 * 1000 * 1000 };

/* Announces and runs the probe, on a file that `load` fetched. Returns NULL with no error if the page has no static
 * file to use. */
WireLog *probe_capacity(Browser *browser, const LoadOptions *options, const Load *load, GError **error);
