/* Which recorded message a WebSocket client has just sent. The first rule that fits decides:
 *
 *   1. one not yet heard that has the same bytes;
 *   2. one not yet heard that has the same fields, but for its loose ones;
 *   3. the last one that was heard with those bytes or fields, as a repeat;
 *   4. the first one not yet heard that can be known only by order.
 *
 * Any other message is another question than those recorded. */
#pragma once

#include "archives/socket.h"

typedef enum { HEARD_UNKNOWN, HEARD_FIRST, HEARD_AGAIN } Hearing;

typedef struct Recogniser Recogniser;

/* Both must outlive it. */
Recogniser *recogniser_new(const Archive *archive, const Socket *socket);
void recogniser_free(Recogniser *recogniser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recogniser, recogniser_free)

/* Sets `*index`, among the socket's client messages, unless the message is unknown. */
Hearing recogniser_hear(Recogniser *recogniser, bool binary, GBytes *payload, int *index);
