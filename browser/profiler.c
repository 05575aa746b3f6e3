#include "browser/profiler.h"

extern const char browser_paint_lag_js[];

void profiler_clear(Profiler *profiler)
{
    json_decref(profiler->profile);
    *profiler = (Profiler){0};
}

static bool start(void *data, Tab *tab, GError **error)
{
    profiler_clear(data);
    return tab_run(tab, "Profiler.enable", NULL, error) &&
           tab_run(tab, "Profiler.setSamplingInterval", json_pack("{si}", "interval", PROFILER_INTERVAL_US), error) &&
           tab_run(tab, "Profiler.start", NULL, error);
}

static void note_event(void *data, Tab *tab, const DevtoolsEvent *event)
{
    if (devtools_event_is(event, "Page.frameNavigated"))
        ((Profiler *)data)->documents += message_says(json_object_get(event->params, "frame"), "id", tab->id);
}

/* In a world of its own, as the page may have replaced what it calls. */
static bool read_lags(Profiler *profiler, Tab *tab, const Load *load, GError **error)
{
    g_autoptr(json_t) world = tab_call(tab, "Page.createIsolatedWorld", json_pack("{ss}", "frameId", tab->id), error);
    if (!world)
        return false;
    g_autoptr(json_t) gap = json_from_number(load->lcp_ms - load->fcp_ms);
    g_autofree char *call = tab_call_text(browser_paint_lag_js, gap);
    json_t *params = json_pack("{ss sO? sb}", "expression", call, "contextId",
                               json_object_get(world, "executionContextId"), "returnByValue", true);
    g_autoptr(json_t) result = tab_call(tab, "Runtime.evaluate", params, error);
    const json_t *lags = json_object_get(json_object_get(result, "result"), "value");
    profiler->fcp_lag_ms = json_number_at(lags, "fcp", 0);
    profiler->lcp_lag_ms = json_number_at(lags, "lcp", 0);
    return result != NULL;
}

static bool finish(void *data, Tab *tab, const Load *load, GError **error)
{
    Profiler *profiler = data;
    g_autoptr(json_t) result = tab_call(tab, "Profiler.stop", NULL, error);
    profiler->profile = json_incref(json_object_get(result, "profile"));
    return result && read_lags(profiler, tab, load, error);
}

Instrument profiler_instrument(Profiler *profiler)
{
    return (Instrument){.start = start, .note_event = note_event, .finish = finish, .data = profiler};
}

double profiler_cut_ms(const Profiler *profiler, Cut cut, const Load *load, const char *gate)
{
    return cut_time_ms(cut, load, gate) - (cut == CUT_GATE  ? 0
                                           : cut == CUT_LCP ? profiler->lcp_lag_ms
                                                            : profiler->fcp_lag_ms);
}
