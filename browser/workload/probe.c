#include "browser/workload/probe.h"

#include <math.h>

enum { POLL_MS = 2, LOADING_MAX_MS = 15000, LEAVES_WITHIN_MS = 2000, DOCUMENTS_MAX = 10 };

extern const char browser_workload_kit_js[], browser_workload_elements_js[], browser_workload_typing_js[],
    browser_workload_scrolling_js[], browser_workload_meter_js[];

#define CALL_METHOD                                                                                                    \
    "async function (method, argument) {"                                                                              \
    "  try { return {value: await this[method](argument) ?? null}; } catch ({message}) { return {fault: message}; } }" \
    "\n//# sourceURL=reprise:workload\n"

GQuark probe_rejection_domain(void)
{
    return g_quark_from_static_string("reprise-rejection");
}

bool probe_reject(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(PROBE_REJECTION, 0, format, arguments));
    va_end(arguments);
    return false;
}

static void on_event(void *data, const DevtoolsEvent *event)
{
    Probe *probe = data;
    const json_t *params = event->params;
    if (!g_str_equal(event->session, probe->tab->session))
        return;
    bool of_page = message_says(params, "frameId", probe->tab->id);
    if (g_str_has_prefix(event->method, "Input.") && probe->unhandled) {
        probe->unhandled--;
    } else if (devtools_event_is(event, "Page.frameStartedNavigating") && of_page) {
        probe->is_loading |= !g_str_has_suffix(message_text(params, "navigationType"), "ameDocument");
    } else if (devtools_event_is(event, "Page.frameStoppedLoading") && of_page) {
        probe->is_loading = false;
    } else if (devtools_event_is(event, "Page.frameNavigated") &&
               message_says(json_object_get(params, "frame"), "id", probe->tab->id)) {
        probe->has_left = true;
    }
}

Probe *probe_open(Tab *tab)
{
    Probe *probe = g_new(Probe, 1);
    *probe = (Probe){.tab = tab};
    devtools_listen(tab->devtools, on_event, probe);
    return probe;
}

void probe_close(Probe *probe)
{
    devtools_unlisten(probe->tab->devtools, probe);
    g_free(probe->object);
    g_free(probe);
}

static double patience_ms(const Probe *probe)
{
    return fmin(tab_timeout_ms(probe->tab), DEVTOOLS_TIMEOUT_MS);
}

static bool fail_as_hung(const Probe *probe, GError **error)
{
    g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "the page hung: it did not answer for %g s",
                patience_ms(probe) / 1000);
    return false;
}

void probe_send_input(Probe *probe, const char *method, json_t *params)
{
    probe->unhandled++;
    devtools_ask(probe->tab->devtools, probe->tab->session, method, params);
}

bool probe_await_input(Probe *probe, double duration_ms, GError **error)
{
    double deadline_ms = devtools_now_ms() + duration_ms + patience_ms(probe);
    /* A document that has gone answers no more. */
    for (guint before = probe->unhandled; probe->unhandled && !probe->has_left; before = probe->unhandled) {
        if (devtools_now_ms() > deadline_ms)
            return fail_as_hung(probe, error);
        if (!devtools_wait(probe->tab->devtools, POLL_MS, error))
            return false;
        if (probe->unhandled < before)
            deadline_ms = fmax(deadline_ms, devtools_now_ms() + patience_ms(probe));
    }
    return true;
}

/* A navigation may end without a new document, as a download does. */
static bool follow_navigation(Probe *probe, GError **error)
{
    double deadline_ms = devtools_now_ms() + LOADING_MAX_MS;
    while (probe->is_loading && (probe->may_leave || !probe->has_left) && devtools_now_ms() < deadline_ms)
        if (!devtools_wait(probe->tab->devtools, POLL_MS, error))
            return false;
    if (probe->has_left && !probe->may_leave)
        return probe_reject(error, "the page went to another document, where the phase's figures do not go on; do that "
                                   "in a phase with \"measured\": false");
    if (probe->has_left) {
        g_clear_pointer(&probe->object, g_free);
        probe->unhandled = 0;
    }
    probe->has_left = probe->is_loading = false;
    return true;
}

/* NULL with no error if the document went away meanwhile. */
static json_t *ask(Probe *probe, const char *method, json_t *params, double duration_ms, GError **error)
{
    Tab *tab = probe->tab;
    g_autofree char *refusal = NULL;
    double timeout_ms = duration_ms + patience_ms(probe), deadline_ms = devtools_now_ms() + timeout_ms;
    json_t *result =
        devtools_try(tab->devtools, (DevtoolsCommand){tab->session, method, params, timeout_ms, &refusal}, error);
    if (!refusal)
        return result;
    if (devtools_now_ms() >= deadline_ms - 1) {
        fail_as_hung(probe, error);
        return NULL;
    }
    for (deadline_ms = devtools_now_ms() + LEAVES_WITHIN_MS; !probe->has_left && devtools_now_ms() < deadline_ms;)
        if (!devtools_wait(tab->devtools, POLL_MS, error))
            return NULL;
    if (!probe->has_left)
        g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "Chrome lost the page (%s)", refusal);
    return NULL;
}

static void install(Probe *probe, GError **error)
{
    json_t *params = json_pack("{ss ss}", "frameId", probe->tab->id, "worldName", "reprise-workload");
    g_autoptr(json_t) world = ask(probe, "Page.createIsolatedWorld", params, 0, error);
    if (!world)
        return;
    g_autofree char *source =
        g_strdup_printf("((kit, ...parts) => Object.assign({}, ...parts.map((part) => part(kit))))((%s)(), %s, %s, %s, "
                        "%s)\n//# sourceURL=reprise:workload",
                        browser_workload_kit_js, browser_workload_elements_js, browser_workload_typing_js,
                        browser_workload_scrolling_js, browser_workload_meter_js);
    params = json_pack("{ss sO?}", "expression", source, "contextId", json_object_get(world, "executionContextId"));
    g_autoptr(json_t) made = ask(probe, "Runtime.evaluate", params, 0, error);
    const json_t *details = json_object_get(made, "exceptionDetails");
    g_autofree char *exception = details ? tab_describe_exception(details) : NULL;
    if (exception)
        error_put(error, "%s cannot play workloads (%s); name a current Chrome with --chrome",
                  devtools_version(probe->tab->devtools), exception);
    else
        probe->object = g_strdup(json_text_at(json_object_get(made, "result"), "objectId"));
}

/* NULL with no error if the document went away meanwhile. */
static json_t *call_once(Probe *probe, const char *method, json_t *argument, GError **error)
{
    if (!probe_await_input(probe, 0, error) || !follow_navigation(probe, error))
        return NULL;
    if (!probe->object)
        install(probe, error);
    if (!probe->object)
        return NULL;
    json_t *params =
        json_pack("{ss ss s[{ss} {sO?}] sb sb}", "objectId", probe->object, "functionDeclaration", CALL_METHOD,
                  "arguments", "value", method, "value", argument, "awaitPromise", true, "returnByValue", true);
    g_autoptr(json_t) result =
        ask(probe, "Runtime.callFunctionOn", params, json_number_at(argument, "timeoutMs", 0), error);
    const json_t *outcome = json_object_get(json_object_get(result, "result"), "value");
    /* A page that is being left is hidden first. */
    if (json_text_at(outcome, "fault") && !probe->is_loading && !probe->has_left)
        probe_reject(error, "%s", json_text_at(outcome, "fault"));
    return json_incref(json_object_get(outcome, "value"));
}

json_t *probe_call(Probe *probe, const char *method, json_t *argument, GError **error)
{
    g_autoptr(json_t) taken = argument;
    for (int documents = 0; documents < DOCUMENTS_MAX; documents++) {
        GError *cause = NULL;
        json_t *value = call_once(probe, method, taken, &cause);
        if (cause)
            g_propagate_error(error, cause);
        if (value || cause)
            return value;
    }
    probe_reject(error, "the page keeps going to other documents");
    return NULL;
}

bool probe_run(Probe *probe, const char *method, json_t *argument, GError **error)
{
    g_autoptr(json_t) value = probe_call(probe, method, argument, error);
    return value != NULL;
}
