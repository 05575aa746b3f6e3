/* Ctrl-C as an ordinary error: waits end, and each caller cleans up on its way out. */
#pragma once

#include "base/error.h"

/* Catches SIGINT, SIGTERM and SIGHUP from now on, and ignores SIGPIPE. */
void interrupt_install(void);

/* Readable once a signal has come; -1, which poll() skips, before interrupt_install. Never read it. */
int interrupt_fd(void);

/* The signal that came, or 0. */
int interrupt_signal(void);

/* False, with ERROR_INTERRUPTED, once a signal has come. */
bool interrupt_check(GError **error);
