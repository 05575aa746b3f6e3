/* The commands to run next, as a JSON object from purpose to command line. The caller owns each result. */
#pragma once

#include "base/json.h"
#include "harness/replay/replay.h"
#include "harness/report/text.h"

json_t *next_for_archive(const Archive *archive);

/* `again` is the command line of this replay, without its --runs. */
json_t *next_for_replay(const Replay *replay, const char *again);

void next_to_text(Text *text, json_t *next);

/* Appends a space and `word`, quoted for a shell if it needs to be. */
void command_add(GString *command, const char *word);
