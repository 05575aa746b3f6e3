/* Chrome's tracing, of one category. A browser has one trace at a time, so each start needs its end. */
#pragma once

#include "browser/devtools.h"

/* `events` is an array that is valid only during the call. */
typedef void TracingListener(void *data, const json_t *events);

/* `session` is NULL for the browser. */
bool tracing_start(Devtools *devtools, const char *session, const char *category, GError **error);

/* Hands over all the events. `what` names them in the error if some were lost. */
bool tracing_end(Devtools *devtools, const char *session, TracingListener *listener, void *data, const char *what,
                 GError **error);
