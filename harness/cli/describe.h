/* How the commands that make or check an archive end. */
#pragma once

#include "harness/cli/arguments.h"
#include "recorder/append.h"

/* Prints it as text, or as JSON with --json. `additions` is NULL but after an append. `again` is as for
 * next_for_archive. */
bool describe_archive(const Arguments *arguments, const Archive *archive, const Additions *additions, const char *again,
                      GError **error);
