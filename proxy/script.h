/* A recorded WebSocket, made ready ahead of a load so that a conversation has no slow work left. It does not change
 * afterwards, and owns all that it points to but the archive and its socket. */
#pragma once

#include "archives/socket.h"

/* A server message. */
typedef struct {
    const ServerMessage *message;
    guint index;
    GBytes *payload;
    bool compressed;
    GBytes *packed_tail; /* the last `tail_bytes`, in which no id is replaced, compressed; NULL if they are few */
    size_t tail_bytes;
} Line;

typedef struct {
    const Archive *archive;
    const Socket *socket;
    Line *lines;      /* one for each server message */
    GPtrArray *turns; /* for the opening and then each client message, a GPtrArray of the Line * that followed it */
} Script;

Script *script_new(const Archive *archive, const Socket *socket, GError **error);
void script_free(Script *script);

/* Line *: those after the client message with this index, or after SOCKET_OPENING. */
const GPtrArray *script_lines_after(const Script *script, int after);
