/* The steps that point, press, type, wait and assert. This is the other end of elements.js and typing.js. */
#pragma once

#include "browser/workload/probe.h"
#include "browser/workload/workload.h"

/* Plays once a step that does not scroll. Adds its text to `passwords` if it types that into a password field. */
bool elements_play(Probe *probe, const Step *step, GPtrArray *passwords, GError **error);
