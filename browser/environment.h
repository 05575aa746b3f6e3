/* What a page, its frames and its workers take for the time, the place and chance: LoadOptions.clock_ms, time_zone,
 * languages and random_seed. This is the other end of environment.js. Our own scripts are in another world, and see
 * none of it but the place. */
#pragma once

#include "browser/tab.h"

/* Call just before navigating. A context's clock starts with its first page and runs on through later ones. */
bool environment_install(Tab *tab, GError **error);

/* Adds to `commands`, an object of method and params, those for a frame or a worker that is about to start. */
void environment_add_commands(Tab *tab, bool has_document, json_t *commands);
