#include "browser/workload/totals.h"

#include <math.h>

enum { DEBOUNCE_MS = 300, LOOK_MS = 100, DONE_WITHIN_MS = 3000 };

/* Above what most animations take, and below work in slices with a timer between them. */
static const double WORKING_SHARE = 0.4;
static const double FULL_SHARE = 0.85; /* is work, however busy the page seemed before */

static double metric_ms(const json_t *result, const char *name)
{
    const json_t *metrics = json_object_get(result, "metrics");
    for (size_t i = 0; i < json_array_size(metrics); i++)
        if (message_says(json_array_get(metrics, i), "name", name))
            return 1000 * json_number_at(json_array_get(metrics, i), "value", NAN);
    return NAN;
}

bool totals_read(Probe *probe, Totals *totals, GError **error)
{
    g_autoptr(json_t) result = tab_call(probe->tab, "Performance.getMetrics", NULL, error);
    *totals = (Totals){.clock_ms = metric_ms(result, "Timestamp"),
                       .task_ms = metric_ms(result, "TaskDuration"),
                       .script_ms = metric_ms(result, "ScriptDuration"),
                       .layout_ms = metric_ms(result, "LayoutDuration"),
                       .style_ms = metric_ms(result, "RecalcStyleDuration")};
    return result != NULL;
}

double totals_busy_share(const Totals *before, const Totals *after)
{
    return (after->task_ms - before->task_ms) / (after->clock_ms - before->clock_ms);
}

/* Chrome would answer in the middle of a task, so a frame is waited for first. */
static bool look(Probe *probe, Totals *totals, GError **error)
{
    return devtools_wait(probe->tab->devtools, LOOK_MS, error) && probe_run(probe, "frame", NULL, error) &&
           totals_read(probe, totals, error);
}

bool totals_read_when_done(Probe *probe, double input_ms, double resting_share, Totals *totals, GError **error)
{
    if (!devtools_wait(probe->tab->devtools, fmax(input_ms + DEBOUNCE_MS - LOOK_MS - devtools_now_ms(), 0), error) ||
        !totals_read(probe, totals, error))
        return false;
    for (double deadline_ms = devtools_now_ms() + DONE_WITHIN_MS; devtools_now_ms() < deadline_ms;) {
        Totals before = *totals;
        if (!look(probe, totals, error))
            return false;
        if (!(totals_busy_share(&before, totals) > fmin(resting_share + WORKING_SHARE, FULL_SHARE)))
            break;
    }
    return true;
}
