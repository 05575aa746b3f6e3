/* Chrome as a process group, with one folder for all that it writes. Neither outlives this process for long. */
#pragma once

#include "base/error.h"

typedef struct Process Process;

/* Starts `program` with `flags` (char *). The caller owns `*fd`: our end of the DevTools pipe. */
Process *process_start(const char *program, const GPtrArray *flags, int *fd, GError **error);

/* The leader of the group. */
GPid process_id(const Process *process);

/* The end of its stderr as one printable line, which may be empty. The caller frees it. */
char *process_last_words(const Process *process);

/* Kills the group and removes the folder. */
void process_free(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)
