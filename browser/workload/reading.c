#include "browser/workload/reading.h"

#include "base/log.h"
#include "base/samples.h"

#include <math.h>

enum { INTERACTIONS_PER_OUTLIER = 50, UNREPORTED_MS = 8 };

static void read_frames(PhaseReading *reading, const json_t *gaps)
{
    g_autoptr(GArray) samples = samples_new();
    for (size_t i = 0; i < json_array_size(gaps); i++)
        samples_add(samples, json_number_value(json_array_get(gaps, i)));
    reading->frames = samples->len;
    reading->frame_gap_p95_ms = samples_quantile(samples, 0.95);
    reading->frame_gap_worst_ms = samples_quantile(samples, 1);
}

/* `reported` is longest first. */
static void read_interactions(PhaseReading *reading, const json_t *reported, double inputs)
{
    reading->interactions = (guint)fmax(inputs, (double)json_array_size(reported));
    const json_t *chosen = json_array_get(reported, reading->interactions / INTERACTIONS_PER_OUTLIER);
    reading->inp_ms = json_number_at(chosen, "ms", reading->interactions ? (double)UNREPORTED_MS : NAN);
    if (!chosen)
        return;
    const char *element = message_text(chosen, "element");
    g_autofree char *words = g_strconcat(message_text(chosen, "event"), *element ? " on " : "", element, NULL);
    reading->inp_target = log_printable(words);
}

static void clear_measure(void *measure)
{
    g_free(((PageMeasure *)measure)->name);
}

static GArray *read_measures(const json_t *noted)
{
    GArray *measures = g_array_new(false, false, sizeof(PageMeasure));
    g_array_set_clear_func(measures, clear_measure);
    for (size_t i = 0; i < json_array_size(noted); i++) {
        const json_t *one = json_array_get(noted, i);
        PageMeasure measure = {log_printable(message_text(one, "name")), (guint)json_number_at(one, "count", 0),
                               json_number_at(one, "ms", NAN)};
        g_array_append_val(measures, measure);
    }
    return measures;
}

PhaseReading reading_from(const json_t *noted, const Totals *before, const Totals *after)
{
    const json_t *long_tasks = json_object_get(noted, "longTasks");
    PhaseReading reading = {
        .duration_ms = json_number_at(noted, "durationMs", NAN),
        .long_tasks = (guint)json_array_size(long_tasks),
        /* Chrome's total lacks what runs in promise callbacks; long animation frames have that, but only their own. */
        .script_ms = fmax(after->script_ms - before->script_ms, json_number_at(noted, "longFrameScriptMs", 0)),
        .layout_ms = after->layout_ms - before->layout_ms,
        .style_ms = after->style_ms - before->style_ms,
        .task_ms = after->task_ms - before->task_ms,
        .measures = read_measures(json_object_get(noted, "measures")),
        .height_px = json_number_at(noted, "height", NAN),
    };
    for (guint i = 0; i < reading.long_tasks; i++)
        reading.long_tasks_ms += json_number_value(json_array_get(long_tasks, i));
    read_frames(&reading, json_object_get(noted, "gaps"));
    read_interactions(&reading, json_object_get(noted, "interactions"), json_number_at(noted, "inputs", 0));
    return reading;
}

void reading_clear(void *reading)
{
    PhaseReading *own = reading;
    g_free(own->inp_target);
    g_clear_pointer(&own->measures, g_array_unref);
}
