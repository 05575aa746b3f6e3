/* When the server of a WebSocket said each thing: medians over the timing runs, free of the network's time. The body
 * load's own times stand in for a message that no run had. */
#pragma once

#include "archives/socket.h"
#include "browser/sockets.h"

/* Sets the server time, each server message's delay and wire size, and the end. A message that is not a known answer
 * comes to follow the client message that it followed in most runs. `socket` has all the messages of `kept`, and
 * `runs` (LoadSocket *) are the same socket in the timing runs. */
void delays_fill(const Archive *archive, Socket *socket, const LoadSocket *kept, const GPtrArray *runs, double rtt_ms);
