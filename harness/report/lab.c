#include "harness/report/lab.h"

#include "base/shell.h"
#include "harness/lab/check.h"
#include "harness/report/parts.h"
#include "harness/report/trial.h"
#include "harness/report/why.h"

#include <math.h>

static void add_conditions(Text *text, const Target *target)
{
    const ReplayOptions *options = &target->options;
    conditions_to_text(text, &options->conditions, options->archive, options->rating);
    if (options->cpu_slowdown > 1)
        text_add(text, TONE_PLAIN, ", CPU slowed %gx", options->cpu_slowdown);
    if (options->warm_storage)
        text_add(text, TONE_PLAIN, ", warm storage");
    if (options->stub_count)
        text_add(text, TONE_PLAIN, ", %zu stub%s", options->stub_count, options->stub_count == 1 ? "" : "s");
}

static void show_keep(Text *text, const Measurement *measurement)
{
    const json_t *result = measurement->result, *keep = json_object_get(result, "keep");
    bool is_probe = json_is_true(json_object_get(result, "probe"));
    g_autofree char *fault = keep_fault(result);
    if (json_is_true(keep))
        text_add(text, TONE_GOOD, "This change is a keeper");
    else if (json_is_object(json_object_get(result, "overruled")))
        text_add(text, TONE_BAD, "NOT a keeper");
    else if (is_probe)
        text_add(text, TONE_DOUBTFUL, "Only a probe");
    else if (measurement->beside == BESIDE_PAIRED)
        text_add(text, TONE_BAD, "Not a keeper");
    else
        text_add(text, fault ? TONE_BAD : TONE_STRONG, "Not compared");
    text_line(text, TONE_PLAIN, ": %s.", json_text_at(result, "keepReason"));
    if (json_is_true(json_object_get(result, "needsArchive")))
        text_line(text, TONE_DOUBTFUL,
                  "The page's API calls got 404s, so these are its times without its data: it needs an --archive.");
    if (measurement->beside == BESIDE_INCOMPARABLE) {
        g_autofree char *copy = shell_word(measurement->baseline.build);
        text_line(text, TONE_DOUBTFUL, "The baseline is incomparable: %s.", measurement->baseline.incomparable);
        if (!json_is_true(json_object_get(result, "pinned")))
            text_line(text, TONE_PLAIN, "  Go back to its conditions, pin again, or compare in these with --against %s",
                      copy);
    }
    if (json_text_at(result, "pinNote"))
        text_line(text, TONE_STRONG, "%s.", json_text_at(result, "pinNote"));
}

void lab_measurement_text(Text *text, const Measurement *measurement)
{
    const Trial *trial = measurement->replay->trial;
    bool is_paired = measurement->beside == BESIDE_PAIRED;
    text_line(text, TONE_STRONG, "%s", measurement->target->archive->url);
    text_add(text, TONE_PLAIN, "  ");
    add_conditions(text, measurement->target);
    text_line(text, TONE_PLAIN, "; medians of %u %s%s", trial_rounds(trial), is_paired ? "pair" : "load",
              trial_rounds(trial) == 1 ? "" : "s");
    trial_tables_to_text(text, trial);
    if (is_paired) {
        text_break(text);
        verdict_to_text(text, trial, trial->variants->pdata[1]);
        why_to_text(text, trial, trial->variants->pdata[1]);
    }
    trial_warnings_to_text(text, trial, is_paired);
    text_break(text);
    show_keep(text, measurement);
}

static bool say_the_same(const json_t *one, const json_t *other)
{
    return other && check_state(one) == check_state(other) &&
           json_equal(json_object_get(one, "summary"), json_object_get(other, "summary"));
}

/* Neighbours that say the same share a line. */
static void show_brief_checks(Text *text, const json_t *checks)
{
    g_autoptr(GString) clear = g_string_new(NULL);
    g_autoptr(GString) alike = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(checks); i++) {
        json_t *check = json_array_get(checks, i);
        const char *id = json_text_at(check, "id");
        GString *ids = check_state(check) == CHECK_CLEAR ? clear : alike;
        g_string_append_printf(ids, "%s%s", ids->len ? ", " : "", id ? id : "?");
        if (ids == clear || say_the_same(check, json_array_get(checks, i + 1)))
            continue;
        json_t *joined = json_copy(check);
        json_object_set_new(joined, "id", json_string(alike->str));
        g_autoptr(json_t) list = json_pack("{s[o]}", "checks", joined);
        check_print(text, list);
        g_string_truncate(alike, 0);
    }
    if (clear->len) {
        text_add(text, TONE_GOOD, "%-9s", check_state_name(CHECK_CLEAR));
        text_line(text, TONE_PLAIN, "%s", clear->str);
    }
}

void lab_checklist_text(Text *text, const json_t *list, bool is_brief)
{
    if (is_brief)
        show_brief_checks(text, json_object_get(list, "checks"));
    else
        check_print(text, list);
    text_break(text);
    const json_t *spots = json_object_get(list, "blindSpots");
    if (json_is_true(json_object_get(list, "done")))
        text_line(text, TONE_GOOD, "Done: every check is clear. What they cannot see:");
    else
        text_line(text, TONE_STRONG, "Not finished: %g OPEN, %g UNKNOWN, %g PENDING, %g clear.",
                  json_number_at(list, "open", 0), json_number_at(list, "unknown", 0),
                  json_number_at(list, "pending", 0), json_number_at(list, "clear", 0));
    for (size_t i = 0; i < json_array_size(spots); i++)
        text_line(text, TONE_PLAIN, "  %s", json_string_value(json_array_get(spots, i)));
    if (json_text_at(list, "instruction"))
        text_line(text, TONE_PLAIN, "%s", json_text_at(list, "instruction"));
}

/* `value` may be NULL. */
static void show_fact(Text *text, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    text_add(text, TONE_FAINT, "%-12s", name);
    text_line(text, TONE_PLAIN, "%s", value);
}

void lab_target_text(Text *text, const Target *target)
{
    g_autofree char *features = g_strjoinv(", ", target->features);
    show_fact(text, "build", target->dist);
    show_fact(text, "app", target->app);
    show_fact(text, "archive", target->is_recorded ? archive_location(target->archive) : "none");
    show_fact(text, "page", target->no_page ? target->no_page : target->archive->url);
    show_fact(text, "entry", target->entry);
    show_fact(text, "features", features);
    text_add(text, TONE_FAINT, "%-12s", "conditions");
    add_conditions(text, target);
    text_break(text);
    show_fact(text, "state", target->folder);
}

static void add_numbers(Table *table, const char *name, const json_t *saved)
{
    static const Metric shown[] = {METRIC_LCP, METRIC_FCP, METRIC_TRANSFER};
    if (!json_is_object(saved))
        return;
    const char *at = json_text_at(saved, "at"), *label = json_text_at(saved, "label");
    table_cell(table, TONE_PLAIN, "%s", name);
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        const MetricFormat *format = &metric_formats[shown[i]];
        double value = json_number_at(json_object_get(saved, "metrics"), metric_id(shown[i]), NAN);
        table_number(table, TONE_PLAIN, value / format->per_unit, format->decimals, false, format->unit);
    }
    table_number(table, TONE_PLAIN, json_number_at(saved, "runs", NAN), 0, false, "");
    table_cell(table, TONE_PLAIN, "%s", at ? at : "");
    table_cell(table, TONE_PLAIN, "%s", label ? label : "");
}

void lab_status_text(Text *text, const json_t *status)
{
    const json_t *last = json_object_get(status, "last"), *baseline = json_object_get(status, "baseline");
    if (json_is_object(last) || json_is_object(baseline)) {
        g_autoptr(Table) table = table_new("lrrrrll");
        table_headings(table, "", "LCP", "FCP", "transferred", "runs", "when", "label", NULL);
        add_numbers(table, "baseline", baseline);
        add_numbers(table, "last", last);
        text_break(text);
        text_table(text, table);
    }
    text_break(text);
    const char *stale = json_text_at(last, "stale"), *reason = json_text_at(last, "keepReason");
    const json_t *keep = json_object_get(last, "keep");
    bool is_pinned = json_is_true(json_object_get(baseline, "identical"));
    if (!json_is_object(last))
        text_line(text, TONE_PLAIN, "Nothing has been measured yet.");
    else if (stale)
        text_line(text, TONE_DOUBTFUL, "The last measurement is stale: %s.", stale);
    else if (json_is_boolean(keep) && reason && !is_pinned)
        text_line(text, TONE_PLAIN, "This build is %sa keeper: %s.", json_is_true(keep) ? "" : "not ", reason);
    if (!json_is_object(baseline))
        text_line(text, TONE_PLAIN, "There is no baseline.");
    else if (json_text_at(baseline, "incomparable"))
        text_line(text, TONE_DOUBTFUL, "The baseline is incomparable: %s.", json_text_at(baseline, "incomparable"));
    else if (is_pinned)
        text_line(text, TONE_PLAIN, "This build is the baseline.");
    const char *then = json_text_at(baseline, "chromeVersion"), *now = json_text_at(last, "chromeVersion");
    if (then && now && !g_str_equal(then, now))
        text_line(text, TONE_DOUBTFUL, "The rows are of %s and %s, so they cannot be compared; a scan's pairs can.",
                  then, now);
}
