/* What a replay's loads run on: one server, one store of bodies, one Chrome, and a site for each dist. */
#pragma once

#include "harness/replay/replay.h"

/* Checks every dist, launches Chrome, plays the rounds and takes it all down again. */
bool replay_measure(Replay *replay, GError **error);
