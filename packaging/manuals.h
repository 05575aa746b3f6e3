/* What the manual page and the shells' completions say of a command, from the tables that the command line reads. */
#pragma once

#include "harness/cli/command.h"

typedef void CommandWriter(GString *out, const Command *command);

CommandWriter man_write, completion_write_bash, completion_write_zsh, completion_write_fish;
