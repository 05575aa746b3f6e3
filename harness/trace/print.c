#include "harness/report/next.h"
#include "harness/trace/activities.h"
#include "harness/trace/result.h"

#include <math.h>

static void print_heading(Text *text, const json_t *build)
{
    const char *phase = json_text_at(build, "phase"), *renderer = json_text_at(build, "renderer");
    double slowdown = json_number_at(build, "cpu", 1);
    size_t runs = json_array_size(json_object_get(build, "runs"));
    text_add(text, TONE_STRONG, "%s: %.0f ms traced", json_text_at(build, "name"),
             json_number_at(build, "durationMs", NAN));
    if (renderer)
        text_add(text, TONE_PLAIN, " of %s%s, renderer %s", phase ? "phase " : "the load", phase ? phase : "",
                 renderer);
    if (slowdown > 1)
        text_add(text, TONE_PLAIN, ", CPU slowed %g times", slowdown);
    if (runs > 1)
        text_add(text, TONE_PLAIN, " (the middle of %zu runs)", runs);
    text_break(text);
}

static void print_calls(Text *text, const json_t *build, bool is_pair)
{
    const json_t *calls = json_object_get(build, "topCalls");
    if (json_array_size(calls) == 0)
        return;
    g_autofree char *heading = g_strconcat("top calls", is_pair ? " of " : NULL, json_text_at(build, "name"), NULL);
    g_autoptr(Table) table = table_new("rrll");
    table_headings(table, "self ms", "total ms", heading, "", NULL);
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const json_t *call = json_array_get(calls, i);
        const char *file = json_text_at(call, "file");
        double line = json_number_at(call, "line", NAN);
        table_number(table, TONE_PLAIN, json_number_at(call, "selfMs", NAN), 1, false, "");
        table_number(table, TONE_PLAIN, json_number_at(call, "totalMs", NAN), 1, false, "");
        table_cell(table, TONE_PLAIN, "%.60s", json_text_at(call, "name"));
        if (file && line > 0)
            table_cell(table, TONE_FAINT, "%.200s:%.0f", file, line);
        else
            table_cell(table, TONE_FAINT, "%.200s", file ? file : "");
    }
    text_break(text);
    text_table(text, table);
}

static void print_difference(Text *text, const json_t *builds, const json_t *difference)
{
    const json_t *base = json_array_get(builds, 0), *other = json_array_get(builds, 1);
    g_autoptr(Table) table = table_new("lrrrrrl");
    table_headings(table, "ms", json_text_at(base, "name"), json_text_at(other, "name"), "difference", "in CPU ms",
                   "in events", "", NULL);
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        const char *key = activity_key(activity);
        const json_t *row = json_object_get(json_object_get(difference, "activities"), key);
        const char *finding = json_text_at(row, "finding");
        bool is_clear = !g_str_equal(finding, "unclear");
        Tone tone = is_clear ? TONE_STRONG : TONE_FAINT;
        table_cell(table, TONE_PLAIN, "%s", trace_activity_phrase(activity));
        for (size_t i = 0; i < 2; i++) {
            const json_t *sums = json_object_get(json_array_get(builds, i), "activities");
            table_number(table, TONE_PLAIN, json_number_at(json_object_get(sums, key), "ms", NAN), 1, false, "");
        }
        table_number(table, tone, json_number_at(row, "ms", NAN), 1, true, "");
        table_number(table, tone, json_number_at(row, "cpuMs", NAN), 1, true, "");
        table_number(table, tone, json_number_at(row, "events", NAN), 0, true, "");
        if (is_clear)
            table_cell(table, tone, "%s", finding);
        else if (isnan(json_number_at(row, "ms", NAN)))
            table_cell(table, tone, "not recorded");
        else
            table_cell(table, tone, "within noise (%.0f %s)", json_number_at(row, "noiseMs", NAN),
                       g_str_equal(json_text_at(row, "clock"), "ms") ? "ms" : "CPU ms");
    }
    text_table(text, table);
    text_break(text);
    text_line(text, TONE_STRONG, "%s", json_text_at(difference, "summary"));
}

static void print_lines(Text *text, Tone tone, const char *label, const json_t *lines)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(lines); i++)
        g_ptr_array_add(list, (char *)json_string_value(json_array_get(lines, i)));
    text_list(text, tone, label, list);
}

void trace_print(Text *text, const json_t *result)
{
    const json_t *builds = json_object_get(result, "builds"), *difference = json_object_get(result, "difference");
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const json_t *build = json_array_get(builds, i);
        print_heading(text, build);
        if (!json_is_object(difference))
            trace_print_activities(text, json_object_get(build, "activities"), json_object_get(build, "threads"));
    }
    if (json_is_object(difference)) {
        text_break(text);
        print_difference(text, builds, difference);
    }
    print_lines(text, TONE_BAD, "Not compared", json_object_get(result, "invalidReasons"));
    print_lines(text, TONE_DOUBTFUL, "Warning", json_object_get(result, "warnings"));
    for (size_t i = 0; i < json_array_size(builds); i++)
        print_calls(text, json_array_get(builds, i), json_array_size(builds) > 1);
    text_break(text);
    trace_print_meanings(text);
    text_break(text);
    text_line(text, TONE_PLAIN, "%s", json_text_at(result, "note"));
    for (size_t i = 0; i < json_array_size(builds); i++)
        text_line(text, TONE_FAINT, "For DevTools or Perfetto: %s", json_text_at(json_array_get(builds, i), "file"));
    next_to_text(text, json_object_get(result, "next"));
}
