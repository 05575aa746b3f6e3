/* Chrome's tracing. A browser has one trace at a time, so each start needs its end. `session` is NULL for the browser.
 */
#pragma once

#include "browser/devtools.h"

/* `events` is an array that is valid only during the call. */
typedef void TracingListener(void *data, const json_t *events);

bool tracing_start(Devtools *devtools, const char *session, const char *category, GError **error);

/* Hands over all the events. `what` names them in the error if some were lost. */
bool tracing_end(Devtools *devtools, const char *session, TracingListener *listener, void *data, const char *what,
                 GError **error);

/* Takes the next piece of a trace's JSON text. */
typedef bool TracingSink(void *data, const char *text, size_t length, GError **error);

/* What DevTools' Performance panel records of a page, with JavaScript samples, but no pictures and no keys. */
bool tracing_start_timeline(Devtools *devtools, const char *session, GError **error);

/* Hands over that trace piece by piece, and fails with none if Chrome lost events. With no `sink` it is discarded. */
bool tracing_end_timeline(Devtools *devtools, const char *session, TracingSink *sink, void *data, GError **error);
