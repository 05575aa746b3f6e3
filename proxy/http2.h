/* HTTP/2, by nghttp2. The scheduler decides which stream fills each record. */
#pragma once

#include "proxy/protocol.h"

/* NULL if nghttp2 fails. */
Protocol *http2_new(const ProtocolOptions *options);
