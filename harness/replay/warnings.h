/* What a reader must know before trusting a replay's verdict. */
#pragma once

#include "harness/replay/replay.h"

/* Appends to the warnings and concerns of the trial, which must be concluded. */
void warnings_add_all(Replay *replay);
