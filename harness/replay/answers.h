/* The server's view of a replayed load: which requests the recording had no answer for, what came down the link, and
 * how late its timers ran. */
#pragma once

#include "harness/pairing/sample.h"
#include "proxy/server.h"

/* A sample of `load` with that view. The caller owns it. */
Sample *answers_sample(const Archive *archive, const Load *load, const ServerLog *log);
