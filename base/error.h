/* Errors are GErrors whose message is one line for the user: the cause, then the cure. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define REPRISE_ERROR error_domain()

typedef enum {
    ERROR_FAILED,
    ERROR_INTERRUPTED,  /* Ctrl-C: unwind, do not retry */
    ERROR_INVALID_LOAD, /* this page load cannot be measured; another may */
} ErrorCode;

GQuark error_domain(void);

/* Sets an ERROR_FAILED error. Returns false, so that a failure path is one statement. */
bool error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
