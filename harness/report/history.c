#include "harness/report/history.h"

#include "harness/pairing/sample.h"
#include "harness/report/tone.h"

#include <math.h>

enum { SHOWN_CHARACTERS = 40 };

/* The end of a long text is what tells it from the next. */
static void add_text(Table *table, Tone tone, const char *text)
{
    glong extra = text ? g_utf8_strlen(text, -1) - SHOWN_CHARACTERS : 0;
    if (extra > 0)
        table_cell(table, tone, "...%s", g_utf8_offset_to_pointer(text, extra + 3));
    else
        table_cell(table, tone, "%s", text ? text : "");
}

/* Only the first row of a result has these; `line` is NULL in the others. */
static void add_origin(Table *table, const json_t *line)
{
    g_autoptr(GDateTime) at =
        json_text_at(line, "at") ? g_date_time_new_from_iso8601(json_text_at(line, "at"), NULL) : NULL;
    g_autoptr(GDateTime) local = at ? g_date_time_to_local(at) : NULL;
    g_autofree char *when = local ? g_date_time_format(local, "%Y-%m-%d %H:%M") : NULL;
    const char *commit = json_text_at(line, "commit"), *archive = json_text_at(line, "archive");
    const char *dist = json_text_at(line, "dist");
    add_text(table, TONE_PLAIN, when);
    table_cell(table, TONE_PLAIN, "%.7s%s", commit ? commit : "",
               json_is_true(json_object_get(line, "dirty")) ? "+" : "");
    add_text(table, TONE_PLAIN, json_text_at(line, "label"));
    add_text(table, TONE_PLAIN, json_text_at(line, "command"));
    const char *workload = json_text_at(json_object_get(line, "workload"), "name");
    add_text(table, TONE_FAINT, workload ? workload : dist ? dist : archive ? archive : json_text_at(line, "url"));
}

static bool is_over_budget(const json_t *trial, const char *build)
{
    const json_t *checks = json_object_get(trial, "budgets");
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        if (json_is_false(json_object_get(check, "ok")) && g_strcmp0(json_text_at(check, "variant"), build) == 0)
            return true;
    }
    return false;
}

static void add_verdict(Table *table, const json_t *trial, const char *build, const json_t *comparison)
{
    const char *name = comparison ? json_text_at(comparison, "verdict") : json_text_at(trial, "calibration");
    Tone tone = verdict_name_tone(name);
    bool is_in_doubt = json_array_size(comparison ? json_object_get(comparison, "concerns")
                                                  : json_object_get(trial, "calibrationConcerns"));
    bool is_over = is_over_budget(trial, build);
    if (json_is_true(json_object_get(trial, "valid")))
        table_cell(table, is_in_doubt || is_over ? TONE_BAD : tone, "%.*s%s%s%s", SHOWN_CHARACTERS, name ? name : "",
                   is_in_doubt ? ", in doubt" : "", is_over && name ? ", " : "", is_over ? "over budget" : "");
    else
        add_text(table, TONE_BAD, "not valid");
}

/* NULL for the field, and for a replay as recorded. */
static char *conditions_of(const json_t *trial)
{
    const json_t *conditions = json_object_get(trial, "conditions");
    double cpu = json_number_at(trial, "cpu", json_number_at(conditions, "cpu", 1));
    if (json_text_at(trial, "network"))
        return g_strdup_printf("%s at %gx", json_text_at(trial, "network"), cpu);
    if (json_is_false(json_object_get(conditions, "throttled")))
        return g_strdup_printf("no throttle at %gx", cpu);
    if (json_is_true(json_object_get(conditions, "overridden")))
        return g_strdup_printf("%g Mbit/s, %g ms at %gx", text_round(json_number_at(conditions, "bandwidthMbps", 0), 2),
                               text_round(json_number_at(conditions, "rttMs", 0), 0), cpu);
    return cpu == 1 ? NULL : g_strdup_printf("recorded at %gx", cpu);
}

/* `name` is NULL in a cell that failed, and `renderer` where it does not matter. */
static void add_build(Table *table, const json_t *trial, const char *name, const char *renderer)
{
    const json_t *variant = name ? json_object_get(json_object_get(trial, "variants"), name) : NULL;
    const json_t *comparison = name ? json_object_get(json_object_get(trial, "comparisons"), name) : NULL;
    const char *base = json_text_at(comparison, "base");
    g_autofree char *conditions = conditions_of(trial);
    g_autofree char *builds = g_strconcat(name, base ? " against " : NULL, base, NULL);
    const char *lcp = metric_id(METRIC_LCP);
    table_cell(table, TONE_PLAIN, "%s%s%s", conditions ? conditions : "", conditions && renderer ? ", " : "",
               renderer ? renderer : "");
    add_text(table, TONE_PLAIN, builds);
    table_number(table, TONE_PLAIN, json_number_at(trial, "runs", NAN), 0, false, "");
    table_number(table, TONE_PLAIN, json_number_at(json_object_get(variant, "metrics"), lcp, NAN), 0, false, " ms");
    table_number(table, TONE_PLAIN,
                 json_number_at(json_object_get(json_object_get(comparison, "metrics"), lcp), "delta", NAN), 0, true,
                 " ms");
    add_verdict(table, trial, name, comparison);
}

/* A row for each comparison, and one for the base if it is alone or was calibrated. */
static void add_rows(Table *table, const json_t *line)
{
    const json_t *trials = json_object_get(line, "trials");
    const char *renderer = json_object_get(line, "workload") ? json_text_at(line, "renderer") : NULL;
    for (size_t i = 0; i < json_array_size(trials); i++) {
        const json_t *trial = json_array_get(trials, i);
        json_t *comparisons = json_object_get(trial, "comparisons");
        if (json_object_size(comparisons) == 0 || json_text_at(trial, "calibration")) {
            add_origin(table, g_steal_pointer(&line));
            add_build(table, trial, json_object_iter_key(json_object_iter(json_object_get(trial, "variants"))),
                      renderer);
        }
        for (void *item = json_object_iter(comparisons); item; item = json_object_iter_next(comparisons, item)) {
            add_origin(table, g_steal_pointer(&line));
            add_build(table, trial, json_object_iter_key(item), renderer);
        }
    }
}

void report_history_text(Text *text, const json_t *lines)
{
    g_autoptr(Table) table = table_new("lllllllrrrl");
    table_headings(table, "when", "commit", "label", "command", "of", "on", "build", "runs", "LCP", "change", "verdict",
                   NULL);
    for (size_t i = 0; i < json_array_size(lines); i++)
        add_rows(table, json_array_get(lines, i));
    text_table(text, table);
}
