/* The DevTools protocol on one thread: commands, their replies, and the events that come while we wait.
 *
 * No wait is endless. A Chrome that is gone or silent gives ERROR_INVALID_LOAD, and the connection is then broken.
 * A command that Chrome does not know gives ERROR_FAILED, naming the method and the version.
 *
 * `session` is NULL for the browser itself. Commands take their `params`, which may be NULL. */
#pragma once

#include "base/error.h"
#include "browser/message.h"
#include "browser/transport.h"

enum { DEVTOOLS_TIMEOUT_MS = 30000 };

typedef struct Devtools Devtools;

/* Valid only during the listener's call. */
typedef struct {
    const char *session; /* "" for the browser */
    const char *method;
    const json_t *params;
} DevtoolsEvent;

/* May post commands, but not wait. */
typedef void DevtoolsListener(void *data, const DevtoolsEvent *event);

/* Takes `transport`, and asks Chrome for its version. */
Devtools *devtools_connect(Transport *transport, GError **error);
void devtools_free(Devtools *devtools);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Devtools, devtools_free)

const char *devtools_version(const Devtools *devtools);
bool devtools_is_broken(const Devtools *devtools);

/* Listeners are called in the order of adding, and removed by their `data`. */
void devtools_listen(Devtools *devtools, DevtoolsListener *listener, void *data);
void devtools_unlisten(Devtools *devtools, const void *data);
bool devtools_event_is(const DevtoolsEvent *event, const char *method);

typedef struct {
    const char *session;
    const char *method;
    json_t *params;
    double timeout_ms; /* 0: DEVTOOLS_TIMEOUT_MS */

    /* If set, Chrome may decline: the result is then NULL with no error, and this is why. The caller frees it. */
    char **refusal;
} DevtoolsCommand;

/* The result, which the caller owns. */
json_t *devtools_call(Devtools *devtools, DevtoolsCommand command, GError **error);

/* devtools_call to a frame that may be gone or hang: silence is one more refusal, and breaks nothing. */
json_t *devtools_try(Devtools *devtools, DevtoolsCommand command, GError **error);

/* devtools_call for a command whose result does not matter. */
bool devtools_run(Devtools *devtools, const char *session, const char *method, json_t *params, GError **error);

/* Sends without waiting, to a target that may be gone by then. An unknown method fails a later wait. */
void devtools_post(Devtools *devtools, const char *session, const char *method, json_t *params);

/* devtools_post for a listener that needs the reply. That comes as an event named as the command is, with the result as
 * its params, or NULL if Chrome declined. */
void devtools_ask(Devtools *devtools, const char *session, const char *method, json_t *params);

/* Passes on events for that long. */
bool devtools_wait(Devtools *devtools, double duration_ms, GError **error);

/* For a listener: makes the present wait fail. */
void devtools_abort(Devtools *devtools, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Breaks the connection, for when Chrome's state is no longer known. */
void devtools_abandon(Devtools *devtools);

/* For cleaning up in the user's own Chrome, on a WebSocket. Mends a broken connection unless it has closed, and until
 * devtools_relent, Ctrl-C ends no wait. Pairs may nest. */
void devtools_insist(Devtools *devtools);
void devtools_relent(Devtools *devtools);

/* The clock of all waits. */
double devtools_now_ms(void);
