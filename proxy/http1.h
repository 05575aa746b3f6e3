/* HTTP/1.1: one request at a time, and a WebSocket once one is asked for. */
#pragma once

#include "proxy/protocol.h"

Protocol *http1_new(const ProtocolOptions *options);
