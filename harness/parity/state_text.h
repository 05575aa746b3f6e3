/* A target's parity state, for people. */
#pragma once

#include "harness/parity/standing.h"

void anchor_text(Text *text, const Anchor *anchor);
void strategy_text(Text *text, const Logbook *logbook);

/* `checks` are the logbook's, each with its `snapshot`. */
void checks_text(Text *text, const json_t *checks);

/* What to do in recover mode. `bisect` is the command line that runs a bisection. */
void recovery_text(Text *text, const ParityStanding *standing, const char *bisect);

/* Of standing_to_json: where the build stands, then recover mode and the notices; or those two alone. */
void standing_text(Text *text, const json_t *json);
void notices_text(Text *text, const json_t *json);
