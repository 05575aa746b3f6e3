/* The page alternates between two states. Idle: the debugger is stepping, so the page's next script stops it, and we
 * arm coverage.js. Armed: that stops it at the end of the frame, and we take the counts. A page that is only waiting
 * is therefore left alone. Each command awaits the reply to the last, as Chrome lets a resume overtake the others. */
#include "browser/coverage.h"

#include "browser/coverage_files.h"
#include "browser/requests.h"

#include <math.h>

#define WORLD "reprise-coverage"
#define TAKE "Profiler.takePreciseCoverage"

extern const char browser_coverage_js[];

struct Probe {
    bool stops_at_gate, keeps_texts;
    Tab *tab;
    Tracker *tracker;
    guint documents;
    json_int_t context; /* of coverage.js */
    json_t *unseen;     /* the ids of the scripts of other worlds, which are ours, as keys */
    bool is_at_gate;
};

static void ask(const Probe *probe, const char *method, json_t *params)
{
    devtools_ask(probe->tab->devtools, probe->tab->session, method, params);
}

static void arm(const Probe *probe)
{
    ask(probe, "Runtime.evaluate",
        json_pack("{ss sI sb}", "expression", "repriseArm()", "contextId", probe->context, "silent", true));
}

static void await_script(const Probe *probe, const char *stopped_in)
{
    json_t *skipped = !stopped_in ? NULL
                                  : json_pack("[{ss s{si si} s{si si}}]", "scriptId", stopped_in, "start", "lineNumber",
                                              0, "columnNumber", 0, "end", "lineNumber", G_MAXINT, "columnNumber", 0);
    devtools_post(probe->tab->devtools, probe->tab->session, "Debugger.stepInto",
                  json_pack("{so*}", "skipList", skipped));
}

static void on_pause(Probe *probe, const json_t *params)
{
    const json_t *frame = json_array_get(json_object_get(params, "callFrames"), 0);
    const char *script = message_text(json_object_get(frame, "location"), "scriptId");
    bool is_ours = json_object_get(probe->unseen, script) != NULL;
    probe->is_at_gate = message_says(params, "reason", "XHR");
    if (probe->is_at_gate ||
        (is_ours && message_says(frame, "functionName", "repriseHold") && !message_says(params, "reason", "step")))
        ask(probe, TAKE, NULL);
    else if (is_ours)
        await_script(probe, script);
    else
        arm(probe);
}

static void on_script(Probe *probe, const json_t *params)
{
    const json_t *context = json_object_get(params, "executionContextAuxData");
    if (message_says(context, "type", "isolated"))
        json_object_set_new(probe->unseen, message_text(params, "scriptId"), json_true());
    if (message_says(params, "url", WORLD) && message_says(context, "frameId", probe->tab->id))
        probe->context = json_integer_value(json_object_get(params, "executionContextId"));
}

static void begin_document(Coverage *coverage, const char *loader)
{
    Probe *probe = coverage->probe;
    g_clear_pointer(&probe->tracker, tracker_free);
    probe->tracker = tracker_new(probe->tab->id, loader);
    json_object_clear(probe->unseen);
    coverage->frames = coverage->workers = 0;
}

static void on_event(void *data, const DevtoolsEvent *event)
{
    Coverage *coverage = data;
    Probe *probe = coverage->probe;
    if (!g_str_equal(event->session, probe->tab->session))
        return;
    const json_t *frame = json_object_get(event->params, "frame");
    if (probe->tracker)
        tracker_note_event(probe->tracker, event);
    if (devtools_event_is(event, "Page.frameNavigated") && message_says(frame, "id", probe->tab->id)) {
        probe->documents++;
        begin_document(coverage, message_text(frame, "loaderId"));
    } else if (devtools_event_is(event, "Page.frameAttached")) {
        coverage->frames++;
    } else if (devtools_event_is(event, "Target.attachedToTarget")) {
        coverage->workers += message_says(json_object_get(event->params, "targetInfo"), "type", "worker");
    } else if (devtools_event_is(event, "Debugger.scriptParsed")) {
        on_script(probe, event->params);
    } else if (devtools_event_is(event, "Debugger.paused")) {
        on_pause(probe, event->params);
    } else if (devtools_event_is(event, "Runtime.evaluate")) {
        devtools_post(probe->tab->devtools, event->session, "Debugger.resume", NULL);
    } else if (devtools_event_is(event, TAKE)) {
        if (probe->tracker)
            tracker_add_take(probe->tracker, event->params);
        if (probe->is_at_gate)
            arm(probe);
        else
            await_script(probe, NULL);
    }
}

static bool start(void *data, Tab *tab, GError **error)
{
    Coverage *coverage = data;
    Probe *probe = coverage->probe;
    probe->tab = tab;
    probe->documents = 0;
    begin_document(coverage, "");
    /* Not by note_event: a pause must be answered for as long as the tab is open. */
    devtools_listen(tab->devtools, on_event, coverage);
    g_autofree char *call = tab_call_text(browser_coverage_js, NULL);
    g_autofree char *source = g_strconcat(call, "\n//# sourceURL=" WORLD, NULL);
    const char *gate = probe->stops_at_gate ? tab->options->gate : NULL;
    return tab_run(tab, "Debugger.enable", NULL, error) && tab_run(tab, "Profiler.enable", NULL, error) &&
           tab_run(tab, "Profiler.startPreciseCoverage", json_pack("{sb sb}", "callCount", true, "detailed", true),
                   error) &&
           tab_run(tab, "DOM.enable", NULL, error) && tab_run(tab, "CSS.enable", NULL, error) &&
           tab_run(tab, "CSS.startRuleUsageTracking", NULL, error) &&
           (!gate ||
            tab_run(tab, "DOMDebugger.setXHRBreakpoint", json_pack("{so}", "url", json_from_text(gate)), error)) &&
           tab_run(tab, "Page.addScriptToEvaluateOnNewDocument",
                   json_pack("{ss ss}", "source", source, "worldName", WORLD), error);
}

static void end(void *data, Tab *tab)
{
    devtools_unlisten(tab->devtools, data);
}

/* A Load has the times at which frames were shown. */
static void find_frames(Coverage *coverage, const Load *load, const json_t *facts)
{
    const json_t *fcp = json_object_get(facts, "fcp"), *lcps = json_object_get(facts, "lcps"), *lcp = NULL;
    double shift_ms = load->fcp_ms - json_number_at(fcp, "shown", NAN), least_ms = INFINITY;
    for (size_t i = 0; i < json_array_size(lcps); i++) {
        double off_ms = fabs(json_number_at(json_array_get(lcps, i), "shown", NAN) + shift_ms - load->lcp_ms);
        if (off_ms < least_ms) {
            least_ms = off_ms;
            lcp = json_array_get(lcps, i);
        }
    }
    double origin_ms = load->origin_us / 1000;
    double fcp_ms = json_number_at(fcp, "painted", NAN) + shift_ms;
    double lcp_ms = least_ms < 1 ? json_number_at(lcp, "painted", NAN) + shift_ms : NAN;
    coverage->is_exact = !isnan(fcp_ms) && !isnan(lcp_ms);
    coverage->lcp_ms = origin_ms + fmin(lcp_ms, load->lcp_ms);
    coverage->fcp_ms = fmin(origin_ms + fmin(fcp_ms, load->fcp_ms), coverage->lcp_ms);
    coverage->gate_ms = origin_ms + cut_time_ms(CUT_GATE, load, coverage->probe->tab->options->gate);
}

static bool read_facts(Coverage *coverage, const Load *load, GError **error)
{
    const Probe *probe = coverage->probe;
    g_autofree char *refusal = NULL;
    json_t *params =
        json_pack("{ss sI sb}", "expression", "repriseFacts()", "contextId", probe->context, "returnByValue", true);
    DevtoolsCommand evaluate = {probe->tab->session, "Runtime.evaluate", params, tab_timeout_ms(probe->tab), &refusal};
    g_autoptr(json_t) result = devtools_call(probe->tab->devtools, evaluate, error);
    const json_t *facts = json_object_get(json_object_get(result, "result"), "value");
    if (!facts && (result || refusal))
        g_set_error_literal(error, REPRISE_ERROR, ERROR_INVALID_LOAD,
                            "the page went elsewhere after it had settled; raise --settle to follow it");
    if (!facts)
        return false;
    find_frames(coverage, load, facts);
    const json_t *idle = json_object_get(facts, "idleSheets");
    for (size_t i = 0; i < json_array_size(idle); i++) {
        const char *url = json_string_value(json_array_get(idle, i));
        Tracked *tracked = url ? tracker_find(probe->tracker, url) : NULL;
        if (tracked)
            tracked->file->is_idle = true;
    }
    return true;
}

/* Chrome may have let go of it. */
static bool read_text(Tab *tab, const Tracked *tracked, GError **error)
{
    const char *method = "Network.getResponseBody", *key = "requestId", *id = tracked->request_id, *member = "body";
    if (tracked->script_id)
        method = "Debugger.getScriptSource", key = "scriptId", id = tracked->script_id, member = "scriptSource";
    else if (tracked->sheet_id)
        method = "CSS.getStyleSheetText", key = "styleSheetId", id = tracked->sheet_id, member = "text";
    g_autofree char *refusal = NULL;
    DevtoolsCommand command = {tab->session, method, json_pack("{ss}", key, id), tab_timeout_ms(tab), &refusal};
    g_autoptr(json_t) result = devtools_call(tab->devtools, command, error);
    if (result)
        tracked->file->text = requests_decode(result, member);
    return result || refusal;
}

static bool finish(void *data, Tab *tab, const Load *load, GError **error)
{
    Coverage *coverage = data;
    Probe *probe = coverage->probe;
    g_autoptr(json_t) rules =
        read_facts(coverage, load, error) ? tab_call(tab, "CSS.stopRuleUsageTracking", NULL, error) : NULL;
    g_autoptr(json_t) take = rules ? tab_call(tab, TAKE, NULL, error) : NULL;
    if (!take)
        return false;
    tracker_add_rules(probe->tracker, rules);
    tracker_add_take(probe->tracker, take);
    Tracker *tracker = g_steal_pointer(&probe->tracker); /* so that no event changes it from here on */
    coverage->earlier_documents = MAX(probe->documents, 1) - 1;
    coverage->evaluated_units = tracker->evaluated_units;
    g_ptr_array_set_size(coverage->files, 0);
    bool read = true;
    for (guint i = 0; read && i < tracker->all->len; i++) {
        Tracked *tracked = tracker->all->pdata[i];
        if (!tracked->has_come)
            continue;
        if (tracked->file->is_inline || (probe->keeps_texts && !tracked->file->is_prefetch))
            read = read_text(tab, tracked, error);
        g_ptr_array_add(coverage->files, g_steal_pointer(&tracked->file));
    }
    tracker_free(tracker);
    return read;
}

Coverage *coverage_new(bool stops_at_gate, bool keeps_texts)
{
    Coverage *coverage = g_new0(Coverage, 1);
    coverage->instrument = (Instrument){.start = start, .finish = finish, .end = end, .data = coverage};
    coverage->files = g_ptr_array_new_with_free_func(tracker_free_file);
    coverage->probe = g_new(Probe, 1);
    *coverage->probe = (Probe){.stops_at_gate = stops_at_gate, .keeps_texts = keeps_texts, .unseen = json_object()};
    return coverage;
}

void coverage_free(Coverage *coverage)
{
    g_clear_pointer(&coverage->probe->tracker, tracker_free);
    json_decref(coverage->probe->unseen);
    g_free(coverage->probe);
    g_ptr_array_unref(coverage->files);
    g_free(coverage);
}

double coverage_cut_ms(const Coverage *coverage, Cut cut)
{
    return cut == CUT_GATE ? coverage->gate_ms : cut == CUT_LCP ? coverage->lcp_ms : coverage->fcp_ms;
}
