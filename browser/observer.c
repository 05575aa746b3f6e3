#include "browser/observer.h"

#include "base/log.h"
#include "browser/instrument.h"

#include <math.h>

#define WORLD "reprise"

enum { ERRORS_MAX = 100, ERROR_BYTES_MAX = 500 };

extern const char browser_observe_js[], browser_ready_js[];

static bool check_selector(Tab *tab, const json_t *selector, GError **error)
{
    if (json_is_null(selector))
        return true;
    g_autoptr(json_t) valid = tab_evaluate(
        tab, "(selector) => { try { document.querySelector(selector); return true; } catch { return false; } }",
        selector, error);
    if (json_is_false(valid))
        return error_set(error, "--ignore-lcp \"%s\" is not a CSS selector; write one such as '#splash'",
                         json_string_value(selector));
    return valid != NULL;
}

Observer *observer_install(Tab *tab, Load *load, Settle *settle, GError **error)
{
    g_autoptr(json_t) selector = json_from_text(tab->options->ignore_lcp);
    g_autofree char *call = tab_call_text(browser_observe_js, selector);
    g_autofree char *source = g_strconcat(call, instrument_script_ending(tab->options->instrument, "observer"), NULL);
    if (!check_selector(tab, selector, error) ||
        !tab_run(tab, "PerformanceTimeline.enable", json_pack("{s[s]}", "eventTypes", "largest-contentful-paint"),
                 error) ||
        !tab_run(tab, "Page.addScriptToEvaluateOnNewDocument",
                 json_pack("{ss ss}", "source", source, "worldName", WORLD), error))
        return NULL;
    Observer *observer = g_new(Observer, 1);
    *observer = (Observer){.tab = tab, .load = load, .settle = settle, .painted_ms = NAN};
    return observer;
}

void observer_free(Observer *observer)
{
    json_decref(observer->report);
    g_free(observer);
}

char *observer_describe_call(const json_t *arguments)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(arguments) && text->len < ERROR_BYTES_MAX; i++) {
        g_autoptr(json_t) details = json_pack("{sO}", "exception", json_array_get(arguments, i));
        g_autofree char *part = tab_describe_exception(details);
        g_string_append_printf(text, "%s%s", i ? " " : "", part);
    }
    return g_string_free(text, false);
}

void observer_note_event(Observer *observer, const DevtoolsEvent *event)
{
    const json_t *params = event->params;
    g_autofree char *problem = NULL;
    if (devtools_event_is(event, "PerformanceTimeline.timelineEventAdded"))
        settle_note_lcp(observer->settle, observer->painted_ms = devtools_now_ms());
    else if (devtools_event_is(event, "Page.frameNavigated"))
        observer->documents += message_says(json_object_get(params, "frame"), "id", observer->tab->id);
    else if (devtools_event_is(event, "Runtime.exceptionThrown"))
        problem = tab_describe_exception(json_object_get(params, "exceptionDetails"));
    else if (devtools_event_is(event, "Runtime.consoleAPICalled") && message_says(params, "type", "error"))
        problem = observer_describe_call(json_object_get(params, "args"));
    if (problem && observer->load->errors->len < ERRORS_MAX) {
        g_autofree char *start = g_strndup(problem, ERROR_BYTES_MAX);
        g_ptr_array_add(observer->load->errors, g_utf8_make_valid(start, -1));
    }
}

static bool has_painted(const Observer *observer)
{
    return json_is_object(json_object_get(observer->report, "lcp")) ||
           (observer->needs_no_lcp && json_is_number(json_object_get(observer->report, "fcp")));
}

static void pass_on_to_settle(Observer *observer, double asked_ms)
{
    const json_t *report = observer->report, *task = json_object_get(report, "lastTask");
    double now_ms = devtools_now_ms();
    double task_ms = now_ms - json_number_at(report, "now", NAN) + json_number_at(task, "start", NAN);
    if (!isnan(task_ms))
        settle_note_busy(observer->settle, task_ms, task_ms + json_number_at(task, "duration", 0));
    if (message_flag(report, "busy"))
        settle_note_busy(observer->settle, asked_ms, now_ms);
    if (report && !has_painted(observer))
        settle_disregard_lcp(observer->settle);
    else if (report && observer->needs_no_lcp && isnan(observer->painted_ms))
        settle_note_lcp(observer->settle, observer->painted_ms = now_ms);
}

/* A refusal means that the document has just gone, and the next one is asked later. */
bool observer_ask(Observer *observer, double timeout_ms, GError **error)
{
    Tab *tab = observer->tab;
    double asked_ms = devtools_now_ms();
    g_clear_pointer(&observer->report, json_decref);
    g_autofree char *refusal = NULL;
    DevtoolsCommand find = {tab->session, "Page.createIsolatedWorld",
                            json_pack("{ss ss}", "frameId", tab->id, "worldName", WORLD), timeout_ms, &refusal};
    g_autoptr(json_t) world = devtools_call(tab->devtools, find, error);
    if (!world)
        return refusal;
    json_t *params =
        json_pack("{ss sO? sb sb}", "expression", "repriseReport()", "contextId",
                  json_object_get(world, "executionContextId"), "awaitPromise", true, "returnByValue", true);
    DevtoolsCommand evaluate = {tab->session, "Runtime.evaluate", params, timeout_ms, &refusal};
    g_autoptr(json_t) result = devtools_call(tab->devtools, evaluate, error);
    observer->report = json_incref(json_object_get(json_object_get(result, "result"), "value"));
    pass_on_to_settle(observer, asked_ms);
    return result || refusal;
}

/* The Runtime domain slows a page's scripts by tens of milliseconds, so it stays off during the load. Chrome keeps the
 * errors meanwhile. */
bool observer_collect_errors(Observer *observer, GError **error)
{
    return tab_run(observer->tab, "Runtime.enable", NULL, error);
}

static bool check_report(const Observer *observer, GError **error)
{
    const json_t *report = observer->report;
    const char *reason = NULL;
    if (message_flag(report, "hidden"))
        reason = "the page was hidden, so Chrome did not time its paints; leave its tab in front, and its window "
                 "uncovered and on a screen that is awake, until the run ends";
    else if (has_painted(observer))
        return true;
    else if (message_flag(report, "lastPaintIgnored"))
        reason = "the page painted nothing larger than what --ignore-lcp names; check the selector, or leave it out";
    else
        reason = "the page painted no text or image, so it has no LCP; check that it shows something in a browser";
    g_set_error_literal(error, REPRISE_ERROR, ERROR_INVALID_LOAD, reason);
    return false;
}

/* When the present document's navigation began, on the clock of the network events. */
static bool read_navigation_start(Tab *tab, double *start_us, GError **error)
{
    if (!tab_run(tab, "Performance.enable", NULL, error))
        return false;
    g_autoptr(json_t) result = tab_call(tab, "Performance.getMetrics", NULL, error);
    const json_t *metrics = json_object_get(result, "metrics");
    for (size_t i = 0; i < json_array_size(metrics); i++) {
        if (message_says(json_array_get(metrics, i), "name", "NavigationStart")) {
            *start_us = json_number_at(json_array_get(metrics, i), "value", NAN) * 1e6;
            return true;
        }
    }
    return result && error_set(error, "%s does not report NavigationStart; name a current Chrome with --chrome",
                               devtools_version(tab->devtools));
}

static void add_spans(GArray *spans, const json_t *entries, double offset_ms)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        LoadSpan span = {g_strdup(message_text(entry, "name")), json_number_at(entry, "start", NAN) + offset_ms,
                         json_number_at(entry, "duration", 0)};
        g_array_append_val(spans, span);
    }
}

static void note_statuses(GHashTable *statuses, const json_t *urls, Blocking status)
{
    for (size_t i = 0; i < json_array_size(urls); i++)
        if (json_is_string(json_array_get(urls, i)))
            g_hash_table_insert(statuses, (void *)json_string_value(json_array_get(urls, i)), GINT_TO_POINTER(status));
}

static void mark_blocking(Load *load, const json_t *report)
{
    g_autoptr(GHashTable) statuses = g_hash_table_new(g_str_hash, g_str_equal);
    note_statuses(statuses, json_object_get(report, "nonBlocking"), BLOCKING_NO);
    note_statuses(statuses, json_object_get(report, "blocking"), BLOCKING_YES);
    for (guint i = 0; i < load->requests->len; i++) {
        LoadRequest *request = load->requests->pdata[i];
        request->blocking = (Blocking)GPOINTER_TO_INT(g_hash_table_lookup(statuses, request->url));
    }
}

static bool read_ready(Observer *observer, GError **error)
{
    g_autoptr(json_t) names = tab_evaluate(observer->tab, browser_ready_js, NULL, error);
    g_autoptr(GStrvBuilder) ready = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(names); i++)
        if (json_is_string(json_array_get(names, i)))
            g_strv_builder_add(ready, json_string_value(json_array_get(names, i)));
    observer->load->ready = g_strv_builder_end(ready);
    return names != NULL;
}

bool observer_finish(Observer *observer, GError **error)
{
    const json_t *report = observer->report, *lcp = json_object_get(report, "lcp");
    double start_us = NAN;
    if (!check_report(observer, error) || !read_navigation_start(observer->tab, &start_us, error))
        return false;
    Load *load = observer->load;
    /* After a redirect by the page itself, time counts from the first document's request. */
    bool was_redirected = observer->documents > 1 && load->requests->len;
    load->origin_us = was_redirected ? ((LoadRequest *)load->requests->pdata[0])->start_ms * 1000 : start_us;
    double offset_ms = (start_us - load->origin_us) / 1000;
    load->final_url = g_strdup(message_text(report, "url"));
    load->ttfb_ms = json_number_at(report, "ttfb", NAN) + offset_ms;
    load->fcp_ms = json_number_at(report, "fcp", NAN) + offset_ms;
    load->load_ms = json_number_at(report, "load", NAN) + offset_ms;
    load->lcp_ms = json_number_at(lcp, "start", NAN) + offset_ms;
    load->lcp_size = json_number_at(lcp, "size", NAN);
    load->lcp_element = json_text_at(lcp, "element") ? log_printable(json_text_at(lcp, "element")) : NULL;
    load->lcp_url = g_strdup(json_text_at(lcp, "url"));
    load->lcp_replaced = g_intern_string(json_text_at(report, "lcpReplaced"));
    load->last_paint_ignored = message_flag(report, "lastPaintIgnored");
    load->cls = json_number_at(report, "cls", NAN);
    load->rating = g_strdup(json_text_at(report, "rating"));
    load->local_storage_keys = (int)json_number_at(report, "storageKeys", 0);
    load->has_service_worker |= message_flag(report, "hasServiceWorker");
    load->clock_ms = json_number_at(report, "timeOrigin", NAN) - offset_ms + observer->tab->context->clock_shift_ms;
    load->time_zone = g_strdup(json_text_at(report, "timeZone"));
    load->languages = *message_text(report, "languages") ? g_strdup(message_text(report, "languages")) : NULL;
    add_spans(load->long_tasks, json_object_get(report, "longTasks"), offset_ms);
    add_spans(load->user_timing, json_object_get(report, "userTiming"), offset_ms);
    mark_blocking(load, report);
    return !observer->tab->options->ready || read_ready(observer, error);
}
