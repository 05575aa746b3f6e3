#include "harness/report/field.h"

#include "harness/coverage/coverage.h"
#include "harness/profile/profile.h"
#include "harness/report/next.h"
#include "harness/report/trial.h"
#include "harness/report/why.h"

#include <math.h>

static json_t *redacted_to_json(const FieldRun *field, const char *url)
{
    g_autofree char *redacted = redactor_url(field->redactor, url);
    return json_from_text(redacted);
}

/* A blocked request never left, and a preflight is Chrome's own. */
static bool is_sent_non_get(const RunRequest *request)
{
    return !g_str_equal(request->method, "GET") && g_strcmp0(request->type, "Preflight") != 0 &&
           (request->status || !isnan(request->sent_ms));
}

static json_t *non_gets_to_json(const Variant *variant)
{
    json_t *json = json_array();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint round = 0; round < variant->samples->len; round++) {
        const GArray *requests = variant_sample(variant, round)->run->requests;
        for (guint i = 0; i < requests->len; i++) {
            const RunRequest *request = &g_array_index(requests, RunRequest, i);
            if (is_sent_non_get(request) && g_hash_table_add(seen, g_strjoin(" ", request->method, request->url, NULL)))
                json_array_append_new(json, json_pack("{so so}", "method", json_from_text(request->method), "url",
                                                      json_from_text(request->url)));
        }
    }
    return json;
}

static void add_outliers(json_t *comparison, const Variant *base, const Outliers *outliers)
{
    json_t *loads = json_array();
    for (guint i = 0; i < outliers->loads->len; i++) {
        const Outlier *load = &g_array_index(outliers->loads, Outlier, i);
        json_array_append_new(loads,
                              json_pack("{si ss ss so so}", "round", (int)load->round, "variant", load->variant->name,
                                        "request", load->request, "ttfbMs", json_from_number(load->wait_ms), "medianMs",
                                        json_from_number(load->usual_ms)));
    }
    json_object_set_new(comparison, "outliers", loads);
    json_object_set_new(comparison, "withoutOutliers",
                        outliers->loads->len ? comparison_to_json(base, &outliers->without) : json_null());
}

static json_t *diagnosis_to_json(const Diagnosis *diagnosis)
{
    if (!diagnosis->coverage)
        return json_null();
    json_t *reasons = json_array();
    const json_t *files[] = {diagnosis->coverage, diagnosis->profile};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        json_t *reason = json_object_get(files[i], "invalidReason");
        if (reason && !json_equal(reason, json_array_get(reasons, 0)))
            json_array_append(reasons, reason);
    }
    return json_pack("{sb so sO? so}", "valid", json_array_size(reasons) == 0, "invalidReasons", reasons, "buildMatch",
                     json_object_get(diagnosis->coverage, "buildMatch"), "buildProblem",
                     json_from_text(diagnosis->build_problem));
}

json_t *report_field_json(const FieldRun *field, const char *out, json_t *next)
{
    const GPtrArray *variants = field->trial->variants;
    json_t *json = trial_to_json(field->trial);
    for (guint i = 0; i < variants->len; i++) {
        const Variant *variant = variants->pdata[i];
        json_t *own = json_object_get(json_object_get(json, "variants"), variant->name);
        json_object_set_new(own, "url",
                            redacted_to_json(field, ((const ConfigVariant *)field->options.variants->pdata[i])->url));
        json_object_set_new(own, "nonGetRequests", non_gets_to_json(variant));
        json_object_set_new(own, "diagnostic", diagnosis_to_json(&field->diagnoses[i]));
        json_object_set_new(own, "field",
                            json_pack("{ss ss?}", "variant", variant->name, "cut",
                                      field->options.diagnoses ? cut_key(field->options.cut) : NULL));
        if (i > 0)
            add_outliers(json_object_get(json_object_get(json, "comparisons"), variant->name), variants->pdata[0],
                         field->outliers->pdata[i - 1]);
    }
    json_object_set_new(json, "url", redacted_to_json(field, field->options.load.url));
    json_t *machine = json_object_get(json, "machine");
    json_object_set_new(machine, "chromeVersion", json_from_text(field->chrome_version));
    json_object_set_new(machine, "renderer", json_from_text(field->renderer));
    json_object_set_new(json, "attached", json_boolean(field->options.browser.attach));
    json_object_set_new(json, "out", json_from_text(out));
    json_object_set(json, "next", next);
    return json;
}

static void show_chain(Text *text, const Variant *variant)
{
    const Sample *median = variant_median_sample(variant);
    if (median->chain->len == 0)
        return;
    text_break(text);
    text_line(text, TONE_STRONG, "What the gate of %s waited for", variant->name);
    g_autoptr(Table) table = table_new("rrrl");
    table_headings(table, "start", "end", "size", "", NULL);
    for (guint i = 0; i < median->chain->len; i++) {
        const RunRequest *link = sample_link(median, i);
        table_number(table, TONE_PLAIN, link->start_ms, 0, false, " ms");
        table_number(table, TONE_PLAIN, link->end_ms, 0, false, " ms");
        table_number(table, TONE_PLAIN, (double)link->transfer_bytes / 1000, 1, false, " kB");
        table_cell(table, TONE_PLAIN, "%s", link->url);
    }
    text_table(text, table);
}

static void show_outliers(Text *text, const Variant *base, const Outliers *outliers)
{
    for (guint i = 0; i < outliers->loads->len; i++) {
        const Outlier *load = &g_array_index(outliers->loads, Outlier, i);
        text_line(text, TONE_PLAIN, "  slow server in pair %u: the %s of %s waited %.0f ms, and usually %.0f ms",
                  load->round, load->request, load->variant->name, load->wait_ms, load->usual_ms);
    }
    if (outliers->loads->len == 0 || outliers->without.pairs == 0)
        return;
    text_add(text, TONE_PLAIN, "  over the other %u pair%s: ", outliers->without.pairs,
             outliers->without.pairs == 1 ? "" : "s");
    comparison_to_text(text, base, &outliers->without);
}

static void show_study(Text *text, const char *what, const json_t *file, void (*show)(Text *, const json_t *))
{
    const char *reason = json_text_at(file, "invalidReason");
    text_break(text);
    if (reason)
        text_line(text, TONE_DOUBTFUL, "  The load for its %s is invalid: %s", what, reason);
    else
        show(text, file);
}

static void show_diagnosis(Text *text, const Variant *variant, const Diagnosis *diagnosis, const char *out)
{
    text_break(text);
    text_add(text, TONE_STRONG, "Diagnostic run of %s", variant->name);
    text_line(text, TONE_FAINT, ": " COVERAGE_FILE " and " PROFILE_FILE " in %s/%s", out, variant->name);
    const json_t *match = json_object_get(diagnosis->coverage, "buildMatch");
    double matched_kb = json_number_at(match, "matchedBytes", 0) / 1000,
           all_kb = json_number_at(match, "totalBytes", 0) / 1000;
    if (diagnosis->build_problem)
        text_line(text, TONE_DOUBTFUL, "  its build was not used: %s", diagnosis->build_problem);
    else if (!variant->dist)
        text_line(text, TONE_PLAIN, "  to see its modules, give it a `build` with source maps in a config");
    else if (match)
        text_line(text, matched_kb < all_kb ? TONE_DOUBTFUL : TONE_PLAIN,
                  "  its build matches %.1f of %.1f kB of the page's scripts", matched_kb, all_kb);
    show_study(text, "coverage", diagnosis->coverage, coverage_print_brief);
    show_study(text, "profile", diagnosis->profile, profile_print_brief);
}

void report_field_text(Text *text, const FieldRun *field, const char *out, json_t *next)
{
    const Trial *trial = field->trial;
    const GPtrArray *variants = trial->variants;
    g_autofree char *url = redactor_url(field->redactor, field->options.load.url);
    text_line(text, TONE_STRONG, "%s", url);
    text_line(text, TONE_PLAIN, "  the real network, in %s Chrome; medians of %u; void loads: %u",
              field->options.browser.attach ? "your" : "a throwaway", trial_rounds(trial), trial->void_loads->len);
    text_line(text, TONE_FAINT, "  report: %s/field-report.json", out);
    trial_tables_to_text(text, trial);
    for (guint i = 0; i < variants->len; i++)
        show_chain(text, variants->pdata[i]);
    for (guint i = 0; field->options.diagnoses && i < variants->len; i++)
        show_diagnosis(text, variants->pdata[i], &field->diagnoses[i], out);
    if (variants->len > 1)
        text_break(text);
    for (guint i = 1; i < variants->len; i++) {
        verdict_to_text(text, trial, variants->pdata[i]);
        show_outliers(text, variants->pdata[0], field->outliers->pdata[i - 1]);
        why_to_text(text, trial, variants->pdata[i]);
    }
    trial_warnings_to_text(text, trial, variants->len > 1);
    next_to_text(text, next);
}
