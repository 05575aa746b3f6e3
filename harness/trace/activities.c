#include "harness/trace/activities.h"

#include <math.h>

typedef struct {
    const char *name, *meaning;
} Term;

static const Term activity_terms[ACTIVITY_COUNT] = {
    [ACTIVITY_SCRIPT] = {"script", "compiling and running JavaScript, less the style, layout and GC that it forces"},
    [ACTIVITY_STYLE] = {"style", "working out which CSS rules apply"},
    [ACTIVITY_LAYOUT] = {"layout", "working out sizes and positions"},
    [ACTIVITY_PAINT] = {"paint", "listing what to draw, and in which layers"},
    [ACTIVITY_RASTER] = {"raster", "turning those lists into pixels, off the main thread"},
    [ACTIVITY_DECODE] = {"image decode", "turning image files, and each frame of an animated one, into pixels"},
    [ACTIVITY_GC] = {"GC", "collecting garbage"},
};

static const Term figure_terms[] = {
    {"ms", "elapsed time, summed over threads: it may exceed the trace's length, and grows on a busy machine"},
    {"cpuMs", "the part of that time in which the thread had a processor"},
    {"events", "how many of the trace's events were summed"},
};

const char *trace_activity_phrase(Activity activity)
{
    return activity_terms[activity].name;
}

static json_t *sums_json(const Trace *trace, const ActivitySum *sums)
{
    json_t *json = json_object();
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        const ActivitySum *sum = &sums[activity];
        json_t *figures = trace->is_recorded[activity]
                              ? json_pack("{so so sI}", "ms", json_from_number(sum->wall_us / 1000), "cpuMs",
                                          json_from_number(sum->cpu_us / 1000), "events", (json_int_t)sum->events)
                              : json_pack("{sn sn sn}", "ms", "cpuMs", "events");
        json_object_set_new(json, activity_key(activity), figures);
    }
    return json;
}

json_t *trace_activities_json(const Trace *trace)
{
    return sums_json(trace, trace->sums);
}

json_t *trace_threads_json(const Trace *trace)
{
    json_t *json = json_array();
    for (guint i = 0; i < trace->threads->len; i++) {
        const TraceThread *thread = trace->threads->pdata[i];
        json_array_append_new(json, json_pack("{so sI sI so}", "name", json_from_text(thread->name), "pid",
                                              (json_int_t)thread->pid, "tid", (json_int_t)thread->tid, "activities",
                                              sums_json(trace, thread->sums)));
    }
    return json;
}

json_t *trace_meanings_json(void)
{
    json_t *json = json_object();
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        json_object_set_new(json, activity_key(activity), json_string(activity_terms[activity].meaning));
    for (size_t i = 0; i < G_N_ELEMENTS(figure_terms); i++)
        json_object_set_new(json, figure_terms[i].name, json_string(figure_terms[i].meaning));
    return json;
}

/* A pool's threads share a name. NULL if no thread did any. */
static const char *busiest_thread(const json_t *threads, const char *key)
{
    const char *name = NULL;
    double most_ms = 0;
    for (size_t i = 0; i < json_array_size(threads); i++) {
        const json_t *thread = json_array_get(threads, i);
        double ms = json_number_at(json_object_get(json_object_get(thread, "activities"), key), "ms", 0);
        if (ms > most_ms) {
            most_ms = ms;
            name = json_text_at(thread, "name");
        }
    }
    return name;
}

void trace_print_activities(Text *text, const json_t *activities, const json_t *threads)
{
    g_autoptr(Table) table = table_new("lrrrl");
    table_headings(table, "", "ms", "CPU ms", "events", threads ? "busiest thread" : "", NULL);
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        const json_t *sum = json_object_get(activities, activity_key(activity));
        const char *thread = busiest_thread(threads, activity_key(activity));
        table_cell(table, TONE_PLAIN, "%s", trace_activity_phrase(activity));
        table_number(table, TONE_PLAIN, json_number_at(sum, "ms", NAN), 1, false, "");
        table_number(table, TONE_PLAIN, json_number_at(sum, "cpuMs", NAN), 1, false, "");
        table_number(table, TONE_PLAIN, json_number_at(sum, "events", NAN), 0, false, "");
        table_cell(table, TONE_FAINT, "%s", thread ? thread : "");
    }
    text_table(text, table);
}

static void add_term(Table *table, const char *name, const char *meaning)
{
    table_cell(table, TONE_FAINT, "%s", name);
    table_cell(table, TONE_FAINT, "%s", meaning);
}

void trace_print_meanings(Text *text)
{
    g_autoptr(Table) table = table_new("ll");
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        add_term(table, activity_terms[activity].name, activity_terms[activity].meaning);
    for (const Term *term = figure_terms; term < figure_terms + G_N_ELEMENTS(figure_terms); term++)
        add_term(table, g_str_equal(term->name, "cpuMs") ? "CPU ms" : term->name, term->meaning);
    text_table(text, table);
}
