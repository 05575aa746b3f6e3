/* The server's end of a WebSocket, after the handshake: frames in and out of a conversation. It answers pings and
 * closes, and closes with 1009 on a client message past PROTOCOL_MOST_REQUEST_BYTES. */
#pragma once

#include "proxy/conversation.h"

/* Takes `conversation`, whose opening is now. Of the options, it uses set_alarm (with ids from 0 on) and owner. */
Protocol *websocket_new(const ProtocolOptions *options, Conversation *conversation);
