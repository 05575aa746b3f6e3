/* The command line: finds the command, runs it, and reports a failure as one line. */
#pragma once

/* `words` follow the program's name and end with NULL. Returns the exit code; after Ctrl-C it cleans up, then dies by
 * the signal, so that a calling shell stops too. */
int cli_run(const char *const *words);
