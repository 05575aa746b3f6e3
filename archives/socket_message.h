/* The fields and ids of WebSocket messages that are JSON, bare or as Socket.IO or Phoenix wrap it. Recording
 * and replaying both reduce messages here, so the two always agree. The caller owns every result. */
#pragma once

#include "archives/body_fields.h"
#include "archives/echo.h"

typedef struct {
    char *path;
    char *name; /* hashed, as in Echo.field */
    char *value;
    BodyRole role;
} MessageField;

/* MessageField, by path. Empty for a message of any other form. */
GArray *socket_message_fields(const Archive *archive, GBytes *payload);

/* ClientMessage.key, for these fields and these names (char *) of loose ones. Credentials and made-up ids
 * are always loose. */
char *socket_message_key(const Archive *archive, const GArray *fields, GPtrArray *loose_fields);

/* echoes_find and echoes_apply, for an array of Question whose bodies are client messages. */
void socket_message_find_echoes(const Archive *archive, const GArray *questions, GBytes *answer, GArray *echoes);
GBytes *socket_message_apply_echoes(const Archive *archive, const GArray *questions, GBytes *answer,
                                    const GArray *echoes);
