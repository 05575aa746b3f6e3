/* Keeps credentials out of what an archive stores of a WebSocket. */
#pragma once

#include "archives/archive.h"
#include "browser/sockets.h"
#include "recorder/secrets.h"

/* Puts the placeholders of `secrets` in the socket's URL and messages. A credential that the client sent only here, in
 * a field or as a subprotocol, is overwritten where the server repeats it. True if the URL or the server had any. */
bool masks_apply(const Archive *archive, const Secrets *secrets, LoadSocket *socket);
