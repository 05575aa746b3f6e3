/* Plays an observed run through the link model on a virtual clock: every request leaves when it really did, and the
 * model says when its response would arrive. */
#pragma once

#include "recorder/fit/observation.h"

/* Sets model_first_byte_us and model_data of each exchange, from its group and server_us. What has not happened by
 * `until_us` stays NAN, or missing. */
void rehearse(const Network *network, const Observation *observation, double until_us);
