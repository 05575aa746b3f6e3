/* The commands to run next, as a JSON object from purpose to command line. The caller owns each result. */
#pragma once

#include "base/json.h"
#include "harness/replay/replay.h"
#include "harness/report/text.h"

/* `again` is the command line that has just recorded it, without its --settle; or NULL. */
json_t *next_for_archive(const Archive *archive, const char *again);

/* Below, `again` is the command line of this trial, without its --runs and --max-time. The first gives them back. The
 * second is the command that may answer what an invalid or noisy trial did not, or NULL. */
char *next_same_rounds(const Trial *trial, const char *again);
char *next_other_try(const Trial *trial, const char *again);
json_t *next_for_replay(const Replay *replay, const char *again);

/* The two ways to answer a request that `archive` lacks, as command text that the caller frees. The first tops the
 * archive up: from the request's own URL if it is a GET, else from a deployed page that makes the call, whose address
 * is left as PAGE_URL. The second is the flag to add to a replay, with FILE for the answer. */
char *next_append_command(const Archive *archive, const char *method, const char *url);
char *next_stub_flag(const char *method, const char *url);

void next_to_text(Text *text, json_t *next);

/* Appends a space and `word`, quoted for a shell if it needs to be. */
void command_add(GString *command, const char *word);
