#include "harness/trace/result.h"

#include "harness/trace/activities.h"
#include "harness/trace/contrast.h"
#include "harness/view/view.h"

#include <math.h>

#define NOTE "Tracing slows the page: these sums say where time goes, not whether a build is faster."

/* Rounding, and a wheel's last turn. */
static const double SAME_WORK_SHARE = 0.05, SAME_WORK_PX = 4;

static const char *const fact_keys[] = {"page",     "workload", "phase",      "renderer", "chrome",
                                        "viewport", "cpu",      "scrolledPx", "heightPx"};

static void add_line(json_t *result, const char *list, const char *format, ...) G_GNUC_PRINTF(3, 4);
static void add_line(json_t *result, const char *list, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *line = g_strdup_vprintf(format, values);
    va_end(values);
    json_array_append_new(json_object_get(result, list), json_from_text(line));
}

static Trace *read_trace(const char *path, GError **error)
{
    Trace *trace = NULL;
    g_autoptr(CallTree) profile = NULL;
    if (trace_read_any(path, &trace, &profile, error) && !trace)
        error_set(error, "%s is a CPU profile, which has JavaScript alone; open it with 'reprise view'", path);
    return trace;
}

static void add_facts(json_t *build, const json_t *facts)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fact_keys); i++) {
        json_t *fact = json_object_get(facts, fact_keys[i]);
        json_object_set(build, fact_keys[i], json_is_string(fact) || json_is_number(fact) ? fact : json_null());
    }
}

static void add_warnings(json_t *result, const char *name, const Trace *trace, const json_t *facts)
{
    const json_t *noted = json_object_get(facts, "warnings");
    for (size_t i = 0; i < json_array_size(noted); i++)
        if (json_is_string(json_array_get(noted, i)))
            add_line(result, "warnings", "%s: %s", name, json_string_value(json_array_get(noted, i)));
    for (guint i = 0; i < trace->warnings->len; i++)
        add_line(result, "warnings", "%s: %s", name, (const char *)trace->warnings->pdata[i]);
}

static bool add_build(json_t *result, const TraceFile *file, size_t top, json_t *flames, GError **error)
{
    g_autoptr(Trace) trace = read_trace(file->path, error);
    if (!trace)
        return false;
    g_autoptr(View) view = view_of_trace(trace);
    json_t *activities = trace_activities_json(trace);
    json_t *build =
        json_pack("{so so so so so so so}", "name", json_from_text(file->name), "file", json_from_text(file->path),
                  "durationMs", json_from_number((trace->end_us - trace->start_us) / 1000), "activities", activities,
                  "runs", file->runs ? json_incref(file->runs) : json_pack("[O]", activities), "threads",
                  trace_threads_json(trace), "topCalls", view_top_calls(view, (ViewFilter){.top = top}));
    json_object_set_new(build, "lostEvents", json_boolean(trace->has_lost_events));
    g_autoptr(json_t) facts = trace_metadata(trace, "reprise");
    add_facts(build, facts);
    add_warnings(result, file->name, trace, facts);
    json_array_append_new(json_object_get(result, "builds"), build);
    if (flames)
        json_array_append_new(flames, view_flame(view, file->name));
    return true;
}

static bool differs(const json_t *base, const json_t *other, const char *key)
{
    return !json_equal(json_object_get(base, key), json_object_get(other, key));
}

static bool differs_in_size(const json_t *base, const json_t *other, const char *key)
{
    double one = json_number_at(base, key, NAN), two = json_number_at(other, key, NAN);
    return fabs(one - two) > fmax(SAME_WORK_PX, SAME_WORK_SHARE * fmax(one, two));
}

static char *fact_in_words(const json_t *build, const char *key)
{
    const json_t *fact = json_object_get(build, key);
    if (json_is_number(fact))
        return g_strdup_printf("%g", json_number_value(fact));
    return g_strdup(json_is_string(fact) ? json_string_value(fact) : "none");
}

static void add_mismatch(json_t *result, const char *list, const json_t *base, const json_t *other, const char *key,
                         const char *what)
{
    g_autofree char *one = fact_in_words(base, key), *two = fact_in_words(other, key);
    add_line(result, list, "the traces differ in %s: %s in %s, %s in %s", what, one, json_text_at(base, "name"), two,
             json_text_at(other, "name"));
}

/* For two traces that say what they were taken on. */
static void check_likeness(json_t *result, const json_t *base, const json_t *other)
{
    static const char *const settings[][2] = {
        {"phase", "their phase"}, {"cpu", "--cpu"}, {"viewport", "--viewport"}, {"page", "the page's address"}};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (differs(base, other, settings[i][0]))
            add_mismatch(result, "invalidReasons", base, other, settings[i][0], settings[i][1]);
    if (differs(base, other, "chrome"))
        add_mismatch(result, "warnings", base, other, "chrome", "Chrome's version");
    if (differs_in_size(base, other, "scrolledPx"))
        add_mismatch(result, "invalidReasons", base, other, "scrolledPx", "the pixels scrolled");
    if (differs_in_size(base, other, "heightPx"))
        add_mismatch(result, "warnings", base, other, "heightPx", "the page's height");
}

/* Else "no difference" would be said of what nobody saw. */
static void check_evidence(json_t *result, const json_t *base, const json_t *other)
{
    const json_t *builds[] = {base, other};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++)
        if (json_is_true(json_object_get(builds[i], "lostEvents")))
            add_line(result, "invalidReasons", "%s has lost events; trace a shorter time",
                     json_text_at(builds[i], "name"));
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        if (trace_both_record(base, other, activity))
            return;
    add_line(result, "invalidReasons",
             "no activity is in both traces; record them with the category devtools.timeline");
}

static bool add_difference(json_t *result, const json_t *base, const json_t *other, GError **error)
{
    const char *one = json_text_at(base, "renderer"), *two = json_text_at(other, "renderer");
    if (one && two && !g_str_equal(one, two))
        return error_set(error,
                         "%s was drawn by %s and %s by %s, so they cannot be compared; trace both on one machine",
                         json_text_at(base, "name"), one, json_text_at(other, "name"), two);
    if (one && two)
        check_likeness(result, base, other);
    else
        add_line(result, "warnings",
                 "%s does not say what drew it: the difference holds only for one renderer, and one set of categories",
                 json_text_at(one ? other : base, "name"));
    check_evidence(result, base, other);
    bool is_valid = json_array_size(json_object_get(result, "invalidReasons")) == 0;
    json_object_set_new(result, "valid", json_boolean(is_valid));
    json_object_set_new(result, "difference", is_valid ? trace_contrast(base, other) : json_null());
    return true;
}

json_t *trace_result(const TraceFile *files, guint count, size_t top, json_t *flames, GError **error)
{
    g_autoptr(json_t) result =
        json_pack("{ss sb s[] s[] ss s[] sn so}", "kind", "trace", "valid", true, "invalidReasons", "warnings", "note",
                  NOTE, "builds", "difference", "meanings", trace_meanings_json());
    for (guint i = 0; i < count; i++)
        if (!add_build(result, &files[i], top, flames, error))
            return NULL;
    const json_t *builds = json_object_get(result, "builds"), *base = json_array_get(builds, 0);
    for (const char *const *key = (const char *const[]){"workload", "phase", "renderer", NULL}; *key; key++)
        json_object_set(result, *key, json_object_get(base, *key));
    return count == 1 || add_difference(result, base, json_array_get(builds, 1), error) ? g_steal_pointer(&result)
                                                                                        : NULL;
}
