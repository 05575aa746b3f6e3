#include "browser/devtools.h"

#include "base/interrupt.h"

#include <stdlib.h>

enum { UNKNOWN_METHOD = -32601 };

typedef struct {
    DevtoolsListener *call;
    void *data;
} Listener;

struct Devtools {
    Transport *transport;
    char *version;
    GArray *listeners;
    json_int_t last_id;
    GHashTable *questions; /* id: the method, for devtools_ask */
    GError *abort;
    bool broken, closed;
    int insistence;
};

double devtools_now_ms(void)
{
    return (double)g_get_monotonic_time() / 1000;
}

static gint64 deadline_after(double duration_ms)
{
    return g_get_monotonic_time() + (gint64)(MIN(duration_ms, G_MAXINT) * 1000);
}

void devtools_abort(Devtools *devtools, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!devtools->abort)
        devtools->abort = g_error_new_valist(REPRISE_ERROR, (int)code, format, arguments);
    va_end(arguments);
}

void devtools_abandon(Devtools *devtools)
{
    devtools->broken = true;
}

void devtools_insist(Devtools *devtools)
{
    devtools->transport->insists = ++devtools->insistence > 0;
    devtools->broken = devtools->closed;
    g_clear_error(&devtools->abort);
}

void devtools_relent(Devtools *devtools)
{
    devtools->transport->insists = --devtools->insistence > 0;
}

static void lose_connection(Devtools *devtools, TransportStatus status, const char *method)
{
    devtools->closed |= status == TRANSPORT_CLOSED && !devtools->broken;
    devtools->broken = true;
    if (status == TRANSPORT_INTERRUPTED)
        interrupt_check(devtools->abort ? NULL : &devtools->abort);
    else if (status == TRANSPORT_TIMEOUT)
        devtools_abort(devtools, ERROR_INVALID_LOAD, "Chrome did not answer %s in time", method);
    else
        devtools_abort(devtools, ERROR_INVALID_LOAD, "Chrome exited");
}

static void fail_on_reply(Devtools *devtools, const char *method, const json_t *problem)
{
    bool unknown = json_number_at(problem, "code", 0) == UNKNOWN_METHOD;
    devtools_abort(devtools, ERROR_FAILED, "%s %s %s (%s); name a current Chrome with --chrome", devtools->version,
                   unknown ? "does not support" : "refused", method, message_text(problem, "message"));
}

/* Hands the caller the reason for which the present wait ends, if there is one. */
static bool can_go_on(Devtools *devtools, GError **error)
{
    if (devtools->broken)
        lose_connection(devtools, interrupt_signal() ? TRANSPORT_INTERRUPTED : TRANSPORT_CLOSED, NULL);
    if (!devtools->abort)
        return true;
    g_propagate_error(error, g_steal_pointer(&devtools->abort));
    return false;
}

void devtools_post(Devtools *devtools, const char *session, const char *method, json_t *params)
{
    g_autoptr(json_t) command = json_pack("{sI ss so* ss*}", "id", ++devtools->last_id, "method", method, "params",
                                          params, "sessionId", session);
    if (devtools->broken)
        return;
    char *text = json_dumps(command, JSON_COMPACT);
    TransportStatus status = devtools->transport->send(devtools->transport, text, deadline_after(DEVTOOLS_TIMEOUT_MS));
    free(text);
    if (status != TRANSPORT_OK)
        lose_connection(devtools, status, method);
}

void devtools_ask(Devtools *devtools, const char *session, const char *method, json_t *params)
{
    devtools_post(devtools, session, method, params);
    g_hash_table_insert(devtools->questions, g_memdup2(&devtools->last_id, sizeof(json_int_t)), g_strdup(method));
}

static void dispatch(Devtools *devtools, const json_t *message)
{
    const json_t *problem = json_object_get(message, "error");
    if (json_number_at(problem, "code", 0) == UNKNOWN_METHOD)
        fail_on_reply(devtools, "a command", problem);
    DevtoolsEvent event = {message_text(message, "sessionId"), json_text_at(message, "method"),
                           json_object_get(message, "params")};
    json_int_t id = json_integer_value(json_object_get(message, "id"));
    g_autofree char *question = g_strdup(g_hash_table_lookup(devtools->questions, &id));
    if (g_hash_table_remove(devtools->questions, &id))
        event = (DevtoolsEvent){event.session, question, json_object_get(message, "result")};
    for (guint i = 0; event.method && i < devtools->listeners->len; i++) {
        Listener listener = g_array_index(devtools->listeners, Listener, i);
        listener.call(listener.data, &event);
    }
}

/* NULL at the deadline, or after an abort. */
static json_t *receive(Devtools *devtools, gint64 deadline_us)
{
    if (devtools->abort || devtools->broken || g_get_monotonic_time() >= deadline_us)
        return NULL;
    char *text = NULL;
    TransportStatus status = devtools->transport->receive(devtools->transport, &text, deadline_us);
    if (status != TRANSPORT_OK) {
        if (status != TRANSPORT_TIMEOUT)
            lose_connection(devtools, status, NULL);
        return NULL;
    }
    json_t *message = json_parse_from_script(text, 0, NULL);
    if (!message)
        devtools_abort(devtools, ERROR_INVALID_LOAD, "Chrome sent a message that is not JSON");
    return message;
}

static json_t *await_reply(Devtools *devtools, const DevtoolsCommand *command, bool may_be_silent)
{
    json_int_t id = devtools->last_id;
    gint64 deadline_us = deadline_after(command->timeout_ms > 0 ? command->timeout_ms : DEVTOOLS_TIMEOUT_MS);
    for (json_t *message; (message = receive(devtools, deadline_us)); json_decref(message)) {
        if (json_integer_value(json_object_get(message, "id")) == id)
            return message;
        dispatch(devtools, message);
    }
    if (devtools->abort || devtools->broken)
        return NULL;
    if (may_be_silent)
        *command->refusal = g_strdup("it did not answer");
    else
        lose_connection(devtools, TRANSPORT_TIMEOUT, command->method);
    return NULL;
}

static json_t *call(Devtools *devtools, DevtoolsCommand command, bool may_be_silent, GError **error)
{
    devtools_post(devtools, command.session, command.method, command.params);
    g_autoptr(json_t) reply = await_reply(devtools, &command, may_be_silent);
    json_t *result = json_object_get(reply, "result");
    const json_t *problem = json_object_get(reply, "error");
    if (problem && command.refusal && json_number_at(problem, "code", 0) != UNKNOWN_METHOD)
        *command.refusal = g_strdup(message_text(problem, "message"));
    else if (reply && !result)
        fail_on_reply(devtools, command.method, problem);
    return can_go_on(devtools, error) ? json_incref(result) : NULL;
}

json_t *devtools_call(Devtools *devtools, DevtoolsCommand command, GError **error)
{
    return call(devtools, command, false, error);
}

json_t *devtools_try(Devtools *devtools, DevtoolsCommand command, GError **error)
{
    return call(devtools, command, true, error);
}

bool devtools_run(Devtools *devtools, const char *session, const char *method, json_t *params, GError **error)
{
    DevtoolsCommand command = {.session = session, .method = method, .params = params};
    g_autoptr(json_t) result = devtools_call(devtools, command, error);
    return result != NULL;
}

bool devtools_wait(Devtools *devtools, double duration_ms, GError **error)
{
    gint64 deadline_us = deadline_after(duration_ms);
    for (json_t *message; (message = receive(devtools, deadline_us)); json_decref(message))
        dispatch(devtools, message);
    return can_go_on(devtools, error);
}

void devtools_listen(Devtools *devtools, DevtoolsListener *listener, void *data)
{
    Listener added = {listener, data};
    g_array_append_val(devtools->listeners, added);
}

void devtools_unlisten(Devtools *devtools, const void *data)
{
    for (guint i = devtools->listeners->len; i-- > 0;)
        if (g_array_index(devtools->listeners, Listener, i).data == data)
            g_array_remove_index(devtools->listeners, i);
}

bool devtools_event_is(const DevtoolsEvent *event, const char *method)
{
    return g_str_equal(event->method, method);
}

Devtools *devtools_connect(Transport *transport, GError **error)
{
    g_autoptr(Devtools) devtools = g_new0(Devtools, 1);
    devtools->transport = transport;
    devtools->version = g_strdup("Chrome");
    devtools->listeners = g_array_new(false, false, sizeof(Listener));
    devtools->questions = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    g_autoptr(json_t) about = devtools_call(devtools, (DevtoolsCommand){.method = "Browser.getVersion"}, error);
    if (!about)
        return NULL;
    g_free(devtools->version);
    devtools->version = g_strdup(message_text(about, "product"));
    return g_steal_pointer(&devtools);
}

const char *devtools_version(const Devtools *devtools)
{
    return devtools->version;
}

bool devtools_is_broken(const Devtools *devtools)
{
    return devtools->broken;
}

void devtools_free(Devtools *devtools)
{
    if (!devtools)
        return;
    devtools->transport->free(devtools->transport);
    g_array_unref(devtools->listeners);
    g_hash_table_unref(devtools->questions);
    g_clear_error(&devtools->abort);
    g_free(devtools->version);
    g_free(devtools);
}
