/* What an archive keeps of a WebSocket's client messages, so that a replay can tell each from the others though parts
 * of it change from load to load. */
#pragma once

#include "archives/socket.h"
#include "browser/sockets.h"

enum { QUESTION_UNKNOWN = -2 };

/* Adds the client messages of `kept` to `socket`, which has its echoes. `runs` (LoadSocket *) are the same socket in
 * the timing runs. */
void questions_add(const Archive *archive, Socket *socket, const LoadSocket *kept, const GPtrArray *runs);

/* int: for each client message of `run`, the one of `socket` that a replay would take it for at its first hearing, or
 * QUESTION_UNKNOWN. The caller owns it. */
GArray *questions_align(const Archive *archive, const Socket *socket, const LoadSocket *run);

/* Decides again, by `run` alone, which of the client messages from `first` on go by order. */
void questions_judge_from(const Archive *archive, Socket *socket, guint first, LoadSocket *run);
