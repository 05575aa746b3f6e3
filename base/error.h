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

void error_put(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline bool error_false(void)
{
    return false;
}

/* Sets an ERROR_FAILED error. It is false, so that a failure path is one statement; and a macro, so that a static
 * analyser can see that. */
#define error_set(...) (error_put(__VA_ARGS__), error_false())
