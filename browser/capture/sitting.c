#include "browser/capture/sitting.h"

#include "base/log.h"
#include "base/url.h"
#include "browser/block.h"
#include "browser/capture/facts.h"
#include "browser/capture/reels.h"
#include "browser/environment.h"
#include "browser/navigation.h"

#include <math.h>

#define WORLD "reprise"
#define MOVED_ON "the page went on to another document"

enum {
    STEP_MS = 5,
    ANSWER_MS = 10000,  /* the least that the page gets for one answer */
    RESTLESS_MS = 2000, /* for which timers and changes are awaited after the last new request */
    RESTLESS_AGAIN_MS = 200,
    PROBE_MS = 1000, /* of silence, after which the page is asked whether it is alive */
};

extern const char browser_observe_js[], browser_capture_clock_js[], browser_capture_motion_js[],
    browser_capture_rest_js[], browser_capture_view_js[], browser_capture_tour_js[], browser_capture_facts_js[];

static json_t *motion_script(void)
{
    g_autofree char *motion = tab_call_text(browser_capture_motion_js, NULL);
    g_autofree char *source = g_strconcat(motion, ".add(document)", NULL);
    return json_pack("{ss ss sb}", "source", source, "worldName", WORLD, "runImmediately", true);
}

static void on_event(void *data, const DevtoolsEvent *event)
{
    Sitting *sitting = data;
    Tab *tab = sitting->tab;
    bool is_own = g_str_equal(event->session, tab->session);
    if (!tab_owns(tab, event) || (!is_own && g_str_has_prefix(event->method, "Page.")))
        return;
    block_note_event(tab, event);
    traffic_note_event(sitting->traffic, event, devtools_now_ms());
    requests_note_event(sitting->requests, event);
    facts_note_event(sitting->capture, event);
    if (is_own)
        reels_note_event(sitting->images, event);
    const json_t *frame = json_object_get(event->params, "frame"), *world = json_object_get(event->params, "context");
    if (devtools_event_is(event, "Page.frameNavigated") && message_says(frame, "id", tab->id)) {
        sitting->documents++;
        json_object_clear(sitting->images);
        /* What was asked of the last document may never be answered. */
        if (sitting->is_asking)
            devtools_abort(tab->devtools, ERROR_INVALID_LOAD, MOVED_ON);
        g_free(sitting->unreachable);
        sitting->unreachable = g_strdup(json_text_at(frame, "unreachableUrl"));
    } else if (devtools_event_is(event, "Runtime.executionContextCreated") && message_says(world, "name", WORLD) &&
               message_says(json_object_get(world, "auxData"), "frameId", tab->id)) {
        sitting->world = json_integer_value(json_object_get(world, "id"));
    } else if (devtools_event_is(event, "Target.attachedToTarget") &&
               message_says(json_object_get(event->params, "targetInfo"), "type", "iframe")) {
        devtools_post(tab->devtools, message_text(event->params, "sessionId"), "Page.addScriptToEvaluateOnNewDocument",
                      motion_script());
    }
}

bool sitting_resize(Sitting *sitting, int height, GError **error)
{
    g_autoptr(json_t) result =
        sitting_call(sitting, "Emulation.setDeviceMetricsOverride",
                     json_pack("{si si si sb}", "width", sitting->tab->options->width, "height", height,
                               "deviceScaleFactor", 1, "mobile", sitting->options->phone),
                     error);
    return result != NULL;
}

static bool emulate(Sitting *sitting, GError **error)
{
    Tab *tab = sitting->tab;
    if (sitting->options->phone &&
        (!sitting_resize(sitting, tab->options->height, error) ||
         !tab_run(tab, "Emulation.setTouchEmulationEnabled", json_pack("{sb}", "enabled", true), error)))
        return false;
    return tab_run(tab, "Emulation.setScrollbarsHidden", json_pack("{sb}", "hidden", true), error) &&
           tab_run(tab, "Emulation.setFocusEmulationEnabled", json_pack("{sb}", "enabled", true), error) &&
           tab_run(tab, "Emulation.setEmulatedMedia",
                   json_pack("{s[{ss ss}]}", "features", "name", "prefers-reduced-motion", "value", "reduce"), error);
}

/* The clock comes first, so that the environment shifts its pinned date. */
static bool install_rest(Tab *tab, GError **error)
{
    double start_ms = round((double)g_get_real_time() / 1000);
    tab->context->clock_shift_ms = tab->options->clock_ms - start_ms;
    g_autofree char *source =
        g_strdup_printf("if (!(Symbol.for('reprise.rest') in Math)) (%s)((%s)(%.0f), (%s)())", browser_capture_rest_js,
                        browser_capture_clock_js, start_ms, browser_capture_motion_js);
    return tab_run(tab, "Page.addScriptToEvaluateOnNewDocument", json_pack("{ss}", "source", source), error) &&
           environment_install(tab, error);
}

static bool install_world(Sitting *sitting, GError **error)
{
    g_autoptr(json_t) ignored = json_from_text(sitting->tab->options->ignore_lcp);
    g_autoptr(json_t) masks = json_array();
    for (const char *const *mask = sitting->options->masks; mask && *mask; mask++)
        json_array_append_new(masks, json_from_text(*mask));
    g_autofree char *observe = tab_call_text(browser_observe_js, ignored);
    g_autofree char *view = tab_call_text(browser_capture_view_js, masks);
    g_autofree char *source = g_strdup_printf(
        "%s; var view = %s, tour = (%s)(view, %d), facts = (%s)(view, {elements: %d, lines: %d, list: %d})", observe,
        view, browser_capture_tour_js, CAPTURE_HEIGHT_MAX, browser_capture_facts_js, CAPTURE_ELEMENTS_MAX,
        CAPTURE_LINES_MAX, CAPTURE_LIST_MAX);
    return tab_run(sitting->tab, "Page.addScriptToEvaluateOnNewDocument",
                   json_pack("{ss ss}", "source", source, "worldName", WORLD), error);
}

Sitting *sitting_open(Tab *tab, const CaptureOptions *options, Capture *capture, GError **error)
{
    const LoadOptions *load = tab->options;
    g_autoptr(Sitting) sitting = g_new(Sitting, 1);
    *sitting = (Sitting){
        .tab = tab, .options = options, .capture = capture, .load = load_new(), .traffic = traffic_new(tab->id)};
    sitting->images = json_object();
    sitting->requests = requests_new(sitting->load, tab->id, false);
    devtools_listen(tab->devtools, on_event, sitting);
    if (!tab_watch_network(tab, error) || !emulate(sitting, error) || !install_rest(tab, error) ||
        !install_world(sitting, error) || !tab_run(tab, "Runtime.enable", NULL, error))
        return NULL;
    if (load->before_navigation)
        load->before_navigation(load->data, true);
    sitting->deadline_ms = devtools_now_ms() + tab_timeout_ms(tab);
    return tab_navigate(tab, load->url, error) ? g_steal_pointer(&sitting) : NULL;
}

void sitting_close(Sitting *sitting)
{
    devtools_unlisten(sitting->tab->devtools, sitting);
    requests_free(sitting->requests);
    traffic_free(sitting->traffic);
    json_decref(sitting->images);
    load_free(sitting->load);
    g_free(sitting->unreachable);
    g_free(sitting);
}

json_t *sitting_call(Sitting *sitting, const char *method, json_t *params, GError **error)
{
    g_autofree char *refusal = NULL;
    double start_ms = devtools_now_ms();
    double timeout_ms = fmax(sitting->deadline_ms - start_ms, fmin(ANSWER_MS, tab_timeout_ms(sitting->tab)));
    DevtoolsCommand command = {sitting->tab->session, method, params, timeout_ms, &refusal};
    g_autoptr(GError) cause = NULL;
    sitting->is_asking = true;
    json_t *result = devtools_try(sitting->tab->devtools, command, &cause);
    sitting->is_asking = false;
    if (cause && !g_str_equal(cause->message, MOVED_ON))
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (refusal && devtools_now_ms() >= start_ms + timeout_ms - 1)
        g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD,
                    "the page hangs: it did not answer for %.0f s; look for an endless loop", timeout_ms / 1000);
    return result;
}

static json_t *evaluate(Sitting *sitting, const char *expression, json_t *world, GError **error)
{
    g_autoptr(json_t) result = sitting_call(sitting, "Runtime.evaluate",
                                            json_pack("{ss so* sb sb}", "expression", expression, "contextId", world,
                                                      "awaitPromise", true, "returnByValue", true),
                                            error);
    const json_t *details = json_object_get(result, "exceptionDetails");
    if (!result)
        return NULL;
    if (details) {
        g_autofree char *exception = tab_describe_exception(details);
        g_set_error(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "the page could not be read: %s", exception);
        return NULL;
    }
    json_t *value = json_object_get(json_object_get(result, "result"), "value");
    return value ? json_incref(value) : json_null();
}

json_t *sitting_ask(Sitting *sitting, const char *call, GError **error)
{
    return evaluate(sitting, call, json_integer(sitting->world), error);
}

json_t *sitting_tell(Sitting *sitting, const char *call, GError **error)
{
    g_autofree char *expression = g_strconcat("Math[Symbol.for('reprise.rest')].", call, NULL);
    return evaluate(sitting, expression, NULL, error);
}

static bool check_reachable(const Sitting *sitting, GError **error)
{
    const LoadRequest *page = requests_last_hop(sitting->requests->page);
    return !sitting->unreachable ||
           navigation_fail(sitting->unreachable, page && page->failure ? page->failure : "it failed", error);
}

/* What the page is still doing: "" for nothing, NULL on failure. The caller frees it. */
static char *step(Sitting *sitting, bool brief, double start_ms, GError **error)
{
    double now_ms = devtools_now_ms(), active_ms = traffic_active_ms(sitting->traffic);
    const char *holder = traffic_holder(sitting->traffic, now_ms);
    if (holder || !sitting->documents) {
        g_autofree char *url = url_for_message(holder ? holder : sitting->tab->options->url);
        g_autofree char *printable = log_printable(url);
        /* A page in an endless loop tells nothing of its requests. */
        bool is_silent = now_ms > active_ms + PROBE_MS;
        g_autoptr(json_t) answer = is_silent ? evaluate(sitting, "0", NULL, error) : json_null();
        return answer && devtools_wait(sitting->tab->devtools, is_silent ? 10 * STEP_MS : STEP_MS, error)
                   ? g_strdup_printf("%.200s is still loading", printable)
                   : NULL;
    }
    bool impatient = now_ms > fmax(start_ms, traffic_news_ms(sitting->traffic)) +
                                  (sitting->is_restless ? RESTLESS_AGAIN_MS : RESTLESS_MS);
    g_autofree char *call =
        g_strdup_printf("step({networkQuietMs: %.0f, brief: %d, impatient: %d})", now_ms - active_ms, brief, impatient);
    g_autoptr(json_t) doing = sitting_tell(sitting, call, error);
    if (!json_is_string(doing))
        return NULL;
    sitting->is_restless |= impatient && !json_string_length(doing);
    bool has_asked = traffic_active_ms(sitting->traffic) > active_ms;
    return g_strdup(has_asked ? "it keeps making requests" : json_string_value(doing));
}

bool sitting_rest(Sitting *sitting, bool brief, GError **error)
{
    double start_ms = devtools_now_ms();
    while (!sitting->capture->unsettled) {
        g_autofree char *doing = step(sitting, brief, start_ms, error);
        if (!doing || !check_reachable(sitting, error))
            return false;
        if (!*doing)
            break;
        if (devtools_now_ms() >= sitting->deadline_ms)
            sitting->capture->unsettled = g_steal_pointer(&doing);
    }
    return true;
}
