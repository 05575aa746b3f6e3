/* What the program says while it works. All of it goes to stderr; results go to stdout. */
#pragma once

#include <glib.h>

/* One line that stays. */
void log_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* One line that the next replaces. Silent unless stderr is a terminal. */
void log_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void log_progress_clear(void);

/* A copy of `text` without control characters, so that a page or an archive cannot drive the terminal. */
char *log_printable(const char *text);
