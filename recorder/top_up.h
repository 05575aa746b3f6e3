/* Moves into an archive what another recording has and it lacks. No I/O. What the archive could answer before, it
 * answers as before. */
#pragma once

#include "archives/archive.h"

/* It owns its arrays, and they their strings. */
typedef struct {
    GPtrArray *calls;   /* char *: "METHOD URL" of each new entry or WebSocket */
    GPtrArray *hosts;   /* char *: those with a new host group */
    GPtrArray *refused; /* char *: "METHOD URL" of each call that was left out, for a 401, 403, 408, 429 or 5xx */
    guint closed_gaps;
} Additions;

Additions *additions_new(void);
void additions_free(Additions *additions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Additions, additions_free)

/* An empty archive for that other recording, with the salt and matching rules of `archive`. */
Archive *top_up_prepare(const Archive *archive);

/* If the page of `extra` is on another origin, such as a preview's, its calls to that origin go to the archive's.
 * The page itself and the files of its build are left out. `extra` is of no use afterwards. */
Additions *top_up(Archive *archive, Archive *extra);

/* The same for a recording with a workload, whose entries are its appended ones. A call that the workload repeats gets
 * further answers, a socket on which it said more takes the place of the archive's, and the files that it loaded are
 * added if they are of the archive's own build. */
Additions *top_up_with_workload(Archive *archive, Archive *extra);

/* Moves into `network` the hosts of `found` that it lacks, with their groups: all, or those in the set `wanted`. Adds
 * their names to `added`, which may be NULL. */
void top_up_hosts(Network *network, Network *found, GHashTable *wanted, GPtrArray *added);
