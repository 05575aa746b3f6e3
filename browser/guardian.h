/* A small process that outlives this one just long enough to kill a process group and remove a folder.
 *
 * It waits for the end of a stream that only we hold open, so it acts however we end: a crash and SIGKILL too.
 * It is in a session of its own and holds none of our other files. */
#pragma once

#include "base/error.h"

typedef struct Guardian Guardian;

Guardian *guardian_start(const char *folder, GError **error);

/* Names the group to kill. Do not reap its leader before guardian_finish, so that the id cannot be reused. */
void guardian_watch(Guardian *guardian, GPid group);

/* Has the guardian act now, waits for it and frees it. */
void guardian_finish(Guardian *guardian);
