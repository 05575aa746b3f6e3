/* The steps that point, press, type, wait and assert. This is the other end of elements.js and typing.js. */
#pragma once

#include "browser/workload/probe.h"
#include "browser/workload/workload.h"

/* Plays once a step that does not scroll. Adds to `passwords` a copy of each text that it types into a password field.
 */
bool elements_play(Probe *probe, const Step *step, GPtrArray *passwords, GError **error);
