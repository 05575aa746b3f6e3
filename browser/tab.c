#include "browser/tab.h"

#include "base/log.h"
#include "base/url.h"
#include "browser/block.h"
#include "browser/environment.h"
#include "browser/intercept.h"
#include "browser/navigation.h"

#include <stdlib.h>
#include <string.h>

enum { WINDOW_BORDERS_PX = 32, WINDOW_BARS_PX = 200 };

json_t *tab_call(Tab *tab, const char *method, json_t *params, GError **error)
{
    return devtools_call(tab->devtools, (DevtoolsCommand){.session = tab->session, .method = method, .params = params},
                         error);
}

bool tab_run(Tab *tab, const char *method, json_t *params, GError **error)
{
    return devtools_run(tab->devtools, tab->session, method, params, error);
}

bool tab_owns(const Tab *tab, const DevtoolsEvent *event)
{
    return g_hash_table_contains(tab->sessions, event->session);
}

double tab_timeout_ms(const Tab *tab)
{
    return tab->options->timeout_ms > 0 ? tab->options->timeout_ms : LOAD_TIMEOUT_MS;
}

static bool is_attached(const Tab *tab)
{
    return browser_is_attached(tab->context->browser);
}

/* The commands, as an object of method and params in order, that make a page, frame or worker report its requests. */
static json_t *network_commands(const Tab *tab, bool has_document)
{
    const LoadOptions *options = tab->options;
    json_t *commands = json_pack("{s{}}", "Network.enable");
    if (options->bodies)
        json_object_set_new(
            commands, "Network.configureDurableMessages",
            json_pack("{si si}", "maxTotalBufferSize", TAB_BODIES_MAX, "maxResourceBufferSize", TAB_BODY_MAX));
    if (is_attached(tab))
        json_object_set_new(commands, "Network.setCacheDisabled", json_pack("{sb}", "cacheDisabled", true));
    block_add_commands(tab, commands);
    if (has_document)
        intercept_add_commands(tab, commands);
    json_object_set_new(commands, "Network.setBypassServiceWorker", json_pack("{sb}", "bypass", true));
    json_object_set_new(commands, "Target.setAutoAttach",
                        json_pack("{sb sb sb}", "autoAttach", true, "waitForDebuggerOnStart", true, "flatten", true));
    return commands;
}

/* A shared worker belongs to no page, so only the browser announces it. */
static json_t *shared_worker_params(bool wanted)
{
    return json_pack("{sb sb sb so*}", "autoAttach", wanted, "waitForDebuggerOnStart", wanted, "flatten", true,
                     "filter", wanted ? json_pack("[{ss}]", "type", "shared_worker") : NULL);
}

bool tab_watch_network(Tab *tab, GError **error)
{
    g_autoptr(json_t) commands = network_commands(tab, true);
    for (void *at = json_object_iter(commands); at; at = json_object_iter_next(commands, at))
        if (!tab_run(tab, json_object_iter_key(at), json_incref(json_object_iter_value(at)), error))
            return false;
    tab->watches_network = true;
    return devtools_run(tab->devtools, NULL, "Target.setAutoAttach", shared_worker_params(true), error);
}

static json_t *child_commands(Tab *tab, const char *type)
{
    bool is_frame = g_str_equal(type, "iframe");
    if (!is_frame && !g_str_has_suffix(type, "worker"))
        return json_object();
    json_t *commands = network_commands(tab, is_frame);
    if (is_frame)
        json_object_set_new(commands, "Page.enable", json_object());
    if (is_frame && tab->options->cpu_slowdown > 1)
        json_object_set_new(commands, "Emulation.setCPUThrottlingRate",
                            json_pack("{sf}", "rate", tab->options->cpu_slowdown));
    environment_add_commands(tab, is_frame, commands);
    return commands;
}

/* In the user's profile a service worker also serves their other tabs, and a shared worker may be one of theirs. */
static bool is_ours(const Tab *tab, const json_t *attached)
{
    const json_t *target = json_object_get(attached, "targetInfo");
    if (!message_says(target, "type", "shared_worker"))
        return !is_attached(tab) || !message_says(target, "type", "service_worker");
    g_autofree char *origin = url_origin(message_text(target, "url")), *own = url_origin(tab->options->url);
    return message_flag(attached, "waitingForDebugger") && (!is_attached(tab) || g_strcmp0(origin, own) == 0);
}

/* The child is paused until it is told to run, so no command waits for a reply. */
static void adopt(Tab *tab, const DevtoolsEvent *event)
{
    const char *session = message_text(event->params, "sessionId");
    bool ours = is_ours(tab, event->params);
    if (ours && tab->options->empty_service_workers &&
        message_says(json_object_get(event->params, "targetInfo"), "type", "service_worker")) {
        g_hash_table_add(tab->emptied, g_strdup(session));
        devtools_post(tab->devtools, session, "Fetch.enable", NULL);
    } else if (ours) {
        g_hash_table_add(tab->sessions, g_strdup(session));
        g_autoptr(json_t) commands =
            child_commands(tab, message_text(json_object_get(event->params, "targetInfo"), "type"));
        for (void *at = json_object_iter(commands); at; at = json_object_iter_next(commands, at))
            devtools_post(tab->devtools, session, json_object_iter_key(at), json_incref(json_object_iter_value(at)));
    }
    devtools_post(tab->devtools, session, "Runtime.runIfWaitingForDebugger", NULL);
    if (!ours)
        devtools_post(tab->devtools, *event->session ? event->session : NULL, "Target.detachFromTarget",
                      json_pack("{ss}", "sessionId", session));
}

static void answer_with_empty_script(Tab *tab, const DevtoolsEvent *event)
{
    devtools_post(tab->devtools, event->session, "Fetch.fulfillRequest",
                  json_pack("{ss si s[{ss ss} {ss ss}] ss}", "requestId", message_text(event->params, "requestId"),
                            "responseCode", 200, "responseHeaders", "name", "content-type", "value", "text/javascript",
                            "name", "service-worker-allowed", "value", "/", "body", ""));
}

static void on_event(void *data, const DevtoolsEvent *event)
{
    Tab *tab = data;
    if (devtools_event_is(event, "Target.detachedFromTarget") && message_says(event->params, "sessionId", tab->session))
        devtools_abort(tab->devtools, ERROR_INVALID_LOAD, "the page was closed");
    if (devtools_event_is(event, "Target.attachedToTarget") &&
        (tab_owns(tab, event) || message_says(json_object_get(event->params, "targetInfo"), "type", "shared_worker")))
        adopt(tab, event);
    if (devtools_event_is(event, "Fetch.requestPaused") && g_hash_table_contains(tab->emptied, event->session))
        answer_with_empty_script(tab, event);
    if (!tab_owns(tab, event))
        return;
    intercept_note_event(tab, event);
    /* To deny downloads in the user's profile would stop their own too. */
    if (devtools_event_is(event, "Page.downloadWillBegin") && is_attached(tab))
        devtools_post(tab->devtools, NULL, "Browser.cancelDownload",
                      json_pack("{ss}", "guid", message_text(event->params, "guid")));
    else if (devtools_event_is(event, "Page.javascriptDialogOpening"))
        devtools_post(tab->devtools, event->session, "Page.handleJavaScriptDialog", json_pack("{sb}", "accept", true));
    else if (devtools_event_is(event, "Inspector.targetCrashed") && g_str_equal(event->session, tab->session))
        devtools_abort(tab->devtools, ERROR_INVALID_LOAD, "the page crashed");
}

/* In the user's Chrome, Ctrl-C must not come between a tab's making and our learning of it, nor stop its closing. */
static json_t *call_for_certain(Context *context, const char *method, json_t *params, GError **error)
{
    bool insists = browser_is_attached(context->browser);
    if (insists)
        devtools_insist(context->devtools);
    json_t *result = context_call(context, method, params, NULL, error);
    if (insists)
        devtools_relent(context->devtools);
    return result;
}

/* A headless window must hold all of the viewport. What changes only outside it is not presented, and Chrome then times
 * a paint or an interaction up to the next change inside. */
static json_t *target_params(const Context *context, int width, int height)
{
    if (browser_is_attached(context->browser))
        return json_pack("{ss}", "url", "about:blank");
    return json_pack("{ss sb si si}", "url", "about:blank", "newWindow", true, "width", width + WINDOW_BORDERS_PX,
                     "height", height + WINDOW_BARS_PX);
}

Tab *tab_open(Context *context, const LoadOptions *options, GError **error)
{
    int width = options->width ? options->width : LOAD_WIDTH, height = options->height ? options->height : LOAD_HEIGHT;
    g_autoptr(json_t) target =
        call_for_certain(context, "Target.createTarget", target_params(context, width, height), error);
    if (!target)
        return NULL;
    g_autoptr(Tab) tab = g_new(Tab, 1);
    *tab = (Tab){.context = context,
                 .devtools = context->devtools,
                 .options = options,
                 .id = g_strdup(message_text(target, "targetId")),
                 .sessions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                 .emptied = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    DevtoolsCommand attach = {.method = "Target.attachToTarget",
                              .params = json_pack("{ss sb}", "targetId", tab->id, "flatten", true)};
    g_autoptr(json_t) attached = devtools_call(context->devtools, attach, error);
    if (!attached)
        return NULL;
    tab->session = g_strdup(message_text(attached, "sessionId"));
    g_hash_table_add(tab->sessions, g_strdup(tab->session));
    devtools_listen(tab->devtools, on_event, tab);
    if (!tab_run(tab, "Page.enable", NULL, error) ||
        !tab_run(tab, "Emulation.setDeviceMetricsOverride",
                 json_pack("{si si si sb}", "width", width, "height", height, "deviceScaleFactor", 1, "mobile", false),
                 error))
        return NULL;
    return g_steal_pointer(&tab);
}

void tab_close(Tab *tab)
{
    devtools_unlisten(tab->devtools, tab);
    json_decref(call_for_certain(tab->context, "Target.closeTarget", json_pack("{ss}", "targetId", tab->id), NULL));
    if (tab->watches_network)
        json_decref(call_for_certain(tab->context, "Target.setAutoAttach", shared_worker_params(false), NULL));
    g_hash_table_unref(tab->sessions);
    g_hash_table_unref(tab->emptied);
    g_free(tab->id);
    g_free(tab->session);
    g_free(tab);
}

bool tab_navigate(Tab *tab, const char *url, GError **error)
{
    g_autofree char *refusal = NULL;
    g_autoptr(GError) cause = NULL;
    double deadline_ms = devtools_now_ms() + tab_timeout_ms(tab);
    DevtoolsCommand navigate = {tab->session, "Page.navigate", json_pack("{so}", "url", json_from_text(url)),
                                tab_timeout_ms(tab), &refusal};
    g_autoptr(json_t) result = devtools_call(tab->devtools, navigate, &cause);
    if (cause && cause->code == ERROR_INVALID_LOAD && devtools_now_ms() >= deadline_ms - 1) {
        g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "the page did not answer in %g s; check its server",
                    tab_timeout_ms(tab) / 1000);
        return false;
    }
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    const char *failure = message_flag(result, "isDownload") ? NAVIGATION_DOWNLOAD
                          : refusal                          ? refusal
                                                             : message_text(result, "errorText");
    return !*failure || navigation_fail(url, failure, error);
}

char *tab_call_text(const char *function, const json_t *argument)
{
    char *json = argument ? json_dumps(argument, JSON_ENCODE_ANY | JSON_ENSURE_ASCII) : NULL;
    g_autofree char *source = g_strchomp(g_strdup(function));
    /* A file that holds one function may end it as a statement. */
    if (g_str_has_suffix(source, ";"))
        source[strlen(source) - 1] = '\0';
    char *text = g_strdup_printf("(%s\n)(%s)", source, json ? json : "");
    free(json);
    return text;
}

char *tab_describe_exception(const json_t *details)
{
    const json_t *exception = json_object_get(details, "exception");
    const char *text = json_text_at(exception, "description");
    text = text ? text : json_text_at(exception, "value");
    text = text ? text : message_text(details, "text");
    g_autofree char *line = g_strndup(text, strcspn(text, "\n"));
    return log_printable(line);
}

json_t *tab_evaluate(Tab *tab, const char *function, const json_t *argument, GError **error)
{
    g_autofree char *text = tab_call_text(function, argument);
    json_t *params =
        json_pack("{so sb sb}", "expression", json_from_text(text), "awaitPromise", true, "returnByValue", true);
    DevtoolsCommand evaluate = {tab->session, "Runtime.evaluate", params, tab_timeout_ms(tab), NULL};
    g_autoptr(json_t) result = devtools_call(tab->devtools, evaluate, error);
    if (!result)
        return NULL;
    const json_t *details = json_object_get(result, "exceptionDetails");
    if (details) {
        g_autofree char *exception = tab_describe_exception(details);
        error_set(error, "%s", exception);
        return NULL;
    }
    json_t *value = json_object_get(json_object_get(result, "result"), "value");
    return value ? json_incref(value) : json_null();
}
