/* What the server of a recorded WebSocket says, and when. It knows nothing of frames, sockets or clocks: client
 * messages and alarms go in, and server messages come out. One thread at a time may use a load's conversations.
 *
 *   client    open     subscribe A           subscribe B
 *              |           |                     |
 *   server     +-> hello   +-> A1 ----> A2       +-> B1
 *
 * Each message of the client starts a turn, in which the server's messages fall due after their recorded delays. They
 * leave in the recorded order, but none waits for a turn that has not started, and one that is known to be an answer
 * does not wait long for other turns. */
#pragma once

#include "proxy/protocol.h"
#include "proxy/script.h"

typedef struct Conversations Conversations;
typedef struct Conversation Conversation;

/* For one load. Reads and compresses the payloads now. `archive` may be NULL, and must outlive every conversation. */
Conversations *conversations_new(const Archive *archive, GError **error);

/* Conversations that are still open stay valid. */
void conversations_free(Conversations *conversations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conversations, conversations_free)

/* Makes client messages match with the placeholders of `aliases` too, which must outlive every conversation. */
void conversations_heed_aliases(Conversations *conversations, const Aliases *aliases);

/* Starts the order of sockets again. Those that are open go on. */
void conversations_rewind(Conversations *conversations);

/* The next recorded socket with the request_key of this http or https URL; the last one repeats. NULL is a miss. The
 * caller owns the result. */
Conversation *conversations_open(Conversations *conversations, const char *url);
void conversation_free(Conversation *conversation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conversation, conversation_free)

/* Miss *: the first client messages that the recording does not have, with the method "SEND". Owned by the callee. */
const GPtrArray *conversations_misses(const Conversations *conversations);

/* Turns compression off unless the client's sec-websocket-extensions, which may be NULL, allows it as Chrome's does.
 * For before the handshake. */
void conversation_heed_extensions(Conversation *conversation, const char *offered_extensions);

/* Sets all of `response`, which the caller clears: the status (101, a refusal, or 0 to fail), the server time, and the
 * headers for subprotocol and compression. `offered_protocols` may be NULL. */
void conversation_handshake(const Conversation *conversation, const char *offered_protocols, SiteResponse *response);

bool conversation_is_compressed(const Conversation *conversation);

/* Starts the opening's turn. Only the options' set_alarm and owner are used. */
void conversation_start(Conversation *conversation, const ProtocolOptions *options);

void conversation_hear(Conversation *conversation, bool binary, GBytes *payload);
void conversation_wake(Conversation *conversation, int32_t id);

/* The next message to send, valid as long as the conversation, or NULL. `*payload` gets a new reference to its bytes,
 * with the ids that this client sent. */
const Line *conversation_next(Conversation *conversation, GBytes **payload);

/* How the server ends it, once it is time and all else has been taken; else NULL. */
const SocketEnd *conversation_end(const Conversation *conversation);
