/* What a result needs to know of its archive, for a place where the archive is not: how the page was loaded, the
 * network, the gaps and the notes. A sketch has no response, no stand-in's value and not the salt. The caller owns each
 * result. An error starts with the place of the fault, as in fields.h. */
#pragma once

#include "archives/archive.h"

/* A hash of all that a replay takes from it. A copy and a pack have the same. */
char *sketch_digest(const Archive *archive);

json_t *sketch_write(const Archive *archive);

/* An archive without entries, whose runs have no requests. */
Archive *sketch_read(const json_t *json, GError **error);

/* One run, as timing.json has it. */
json_t *sketch_write_run(Run *run);
Run *sketch_read_run(const json_t *json, GError **error);
