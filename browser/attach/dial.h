/* Opens the DevTools WebSocket of a running Chrome. If Chrome asks its user first, this waits and says so. */
#pragma once

#include "base/error.h"
#include "browser/transport.h"

/* `address` is as in BrowserOptions.attach. `*is_local` tells whether that Chrome is on this machine. */
Transport *dial_chrome(const char *address, bool *is_local, GError **error);
