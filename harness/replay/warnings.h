/* What a reader must know before trusting a replay's verdict. */
#pragma once

#include "harness/replay/replay.h"

/* Appends to replay->warnings. The variants must be summarised. */
void warnings_add_all(Replay *replay);
