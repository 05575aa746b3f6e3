#include "harness/trace/activities.h"
#include "harness/view/view.h"

#include <math.h>

enum { MAX_INDENTS = 30, MAX_NAME_CHARACTERS = 60, MIN_NATIVE_PERCENT = 10 };

static void add_ms(Table *table, const json_t *row, const char *key)
{
    table_number(table, TONE_PLAIN, json_number_at(row, key, NAN), 1, false, " ms");
}

static void add_share(Table *table, const json_t *row, const char *key, const json_t *result)
{
    table_number(table, TONE_FAINT, 100 * json_number_at(row, key, NAN) / json_number_at(result, "totalMs", NAN), 0,
                 false, "%");
}

static char *short_name(const json_t *row)
{
    const char *name = json_text_at(row, "name");
    bool is_long = g_utf8_strlen(name, -1) > MAX_NAME_CHARACTERS;
    int bytes = is_long ? (int)(g_utf8_offset_to_pointer(name, MAX_NAME_CHARACTERS) - name) : -1;
    return g_strdup_printf("%.*s%s", bytes, name, is_long ? "..." : "");
}

/* The cells for the function and its place. */
static void add_call(Table *table, const json_t *row, const char *remark)
{
    int depth = (int)json_number_at(row, "depth", 0);
    g_autofree char *name = short_name(row);
    if (depth > MAX_INDENTS)
        table_cell(table, TONE_PLAIN, "%*s[%d] %s", 2 * MAX_INDENTS, "", depth, name);
    else
        table_cell(table, TONE_PLAIN, "%*s%s", 2 * depth, "", name);
    const char *file = json_text_at(row, "file");
    g_autoptr(GString) place = g_string_new(file);
    if (json_is_number(json_object_get(row, "line"))) {
        g_string_append_printf(place, "%s%.0f", file ? ":" : "line ", json_number_at(row, "line", 0));
        if (json_is_number(json_object_get(row, "column")))
            g_string_append_printf(place, ":%.0f", json_number_at(row, "column", 0));
    }
    if (remark)
        g_string_append_printf(place, "%s(%s)", place->len ? "  " : "", remark);
    table_cell(table, TONE_PLAIN, "%s", place->str);
}

static char *remark_on_natives(const json_t *row)
{
    const json_t *native = json_array_get(json_object_get(row, "natives"), 0);
    double ms = json_number_at(native, "ms", 0);
    if (!native || ms * 100 < json_number_at(row, "selfMs", 0) * MIN_NATIVE_PERCENT)
        return NULL;
    g_autofree char *name = short_name(native);
    return g_strdup_printf("%.1f ms in native %s", ms, name);
}

static void print_top_calls(Text *text, const json_t *result)
{
    const json_t *rows = json_object_get(result, "topCalls"), *omitted = json_object_get(result, "omitted");
    g_autoptr(Table) table = table_new("rrrll");
    table_headings(table, "self", "share", "total", "function", "source", NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *remark = remark_on_natives(row);
        add_ms(table, row, "selfMs");
        add_share(table, row, "selfMs", result);
        add_ms(table, row, "totalMs");
        add_call(table, row, remark);
    }
    text_table(text, table);
    if (json_number_at(omitted, "calls", 0) > 0)
        text_line(text, TONE_FAINT, "  and %.0f more, with %.1f ms", json_number_at(omitted, "calls", 0),
                  json_number_at(omitted, "selfMs", 0));
    text_line(text, TONE_FAINT, "  Self is a function's own code and its native calls. Total adds all that it called.");
}

static void print_top_down(Text *text, const json_t *result, const json_t *rows)
{
    g_autoptr(Table) table = table_new("rrrll");
    table_headings(table, "total", "share", "self", "function, then what it called", "source", NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        add_ms(table, row, "totalMs");
        add_share(table, row, "totalMs", result);
        add_ms(table, row, "selfMs");
        add_call(table, row, NULL);
    }
    text_table(text, table);
    text_line(text, TONE_FAINT, "  A total includes the light calls that are not listed: see --min and --top.");
}

static void print_bottom_up(Text *text, const json_t *result, const json_t *rows)
{
    g_autoptr(Table) table = table_new("rrrll");
    table_headings(table, "self", "share", "total", "function, then its callers", "source", NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        add_ms(table, row, "selfMs");
        add_share(table, row, "selfMs", result);
        add_ms(table, row, "totalMs");
        add_call(table, row, json_is_true(json_object_get(row, "cut")) ? "and its callers" : NULL);
    }
    text_table(text, table);
    text_line(text, TONE_FAINT, "  A caller's row has the part of the function's times that came by way of it.");
    text_line(text, TONE_FAINT, "  Light rows are not listed: see --min and --top.");
}

static void print_warnings(Text *text, const json_t *object)
{
    const json_t *warnings = json_object_get(object, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        text_line(text, TONE_DOUBTFUL, "  %s", json_string_value(json_array_get(warnings, i)));
}

static char *remark_on_match(const json_t *row)
{
    if (json_number_at(row, "functions", 1) > 1)
        return g_strdup_printf("%.0f functions", json_number_at(row, "functions", 1));
    const char *status = json_text_at(row, "status");
    return g_str_equal(status, "both") ? NULL : g_strdup(g_str_equal(status, "new") ? "second only" : "first only");
}

static void print_comparison(Text *text, const json_t *comparison)
{
    const json_t *rows = json_object_get(comparison, "calls"), *omitted = json_object_get(comparison, "omitted");
    text_add(text, TONE_STRONG, "%.1f ms of calls in %s", json_number_at(comparison, "otherTotalMs", NAN),
             json_text_at(comparison, "file"));
    text_line(text, TONE_PLAIN, ": %+.1f ms, the second less the first",
              text_round(json_number_at(comparison, "differenceMs", NAN), 1));
    print_warnings(text, comparison);
    text_break(text);
    g_autoptr(Table) table = table_new("rrrrrll");
    table_headings(table, "change", "self 1st", "self 2nd", "total 1st", "total 2nd", "function", "source", NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *remark = remark_on_match(row);
        table_number(table, TONE_STRONG, json_number_at(row, "differenceMs", NAN), 1, true, " ms");
        add_ms(table, row, "selfMs");
        add_ms(table, row, "otherSelfMs");
        add_ms(table, row, "totalMs");
        add_ms(table, row, "otherTotalMs");
        add_call(table, row, remark);
    }
    text_table(text, table);
    if (json_number_at(omitted, "calls", 0) > 0)
        text_line(text, TONE_FAINT, "  and %.0f more, with %+.1f ms", json_number_at(omitted, "calls", 0),
                  text_round(json_number_at(omitted, "differenceMs", 0), 1));
    text_line(text, TONE_FAINT, "  %s", json_text_at(comparison, "note"));
}

static void print_totals(Text *text, const json_t *result)
{
    const char *thread = json_text_at(json_object_get(result, "thread"), "name");
    text_add(text, TONE_STRONG, "%.1f ms of calls in %s", json_number_at(result, "totalMs", NAN),
             json_text_at(result, "file"));
    text_line(text, TONE_PLAIN, "%s%s", thread ? ", on " : "", thread ? thread : "");
    text_add(text, TONE_FAINT, "  Not counted: %.1f ms with no script running (program), ",
             json_number_at(result, "programMs", NAN));
    if (json_number_at(result, "probeMs", 0) > 0)
        text_add(text, TONE_FAINT, "%.1f ms in Reprise's own scripts, ", json_number_at(result, "probeMs", 0));
    text_line(text, TONE_FAINT, "and %.1f ms idle", json_number_at(result, "idleMs", NAN));
    print_warnings(text, result);
}

void view_print(Text *text, const json_t *result)
{
    const json_t *bottom_up = json_object_get(result, "bottomUp"), *top_down = json_object_get(result, "topDown");
    print_totals(text, result);
    if (json_object_get(result, "comparison")) {
        print_comparison(text, json_object_get(result, "comparison"));
        return;
    }
    if (json_number_at(result, "totalMs", 0) > 0) {
        text_break(text);
        if (bottom_up)
            print_bottom_up(text, result, bottom_up);
        else if (top_down)
            print_top_down(text, result, top_down);
        else
            print_top_calls(text, result);
    }
    if (json_object_get(result, "activities") && !bottom_up && !top_down) {
        text_break(text);
        trace_print_activities(text, json_object_get(result, "activities"), json_object_get(result, "threads"));
    }
}
