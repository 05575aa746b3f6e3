#include "harness/report/next.h"
#include "harness/report/parts.h"
#include "harness/report/report.h"

#include <math.h>

enum { UNRECORDED_SHOWN = 10 };

typedef struct {
    const char *label, *unit;
    double per_unit;
    int decimals;
} Format;

static const Format metric_formats[METRIC_COUNT] = {
    [METRIC_LCP] = {"LCP", " ms", 1, 0},
    [METRIC_LCP_P75] = {"LCP p75", " ms", 1, 0},
    [METRIC_FCP] = {"FCP", " ms", 1, 0},
    [METRIC_TTFB] = {"TTFB", " ms", 1, 0},
    [METRIC_LOAD] = {"load", " ms", 1, 0},
    [METRIC_CLS] = {"CLS", "", 1, 3},
    [METRIC_TRANSFER] = {"transferred", " kB", 1000, 1},
    [METRIC_SCRIPTS] = {"scripts", "", 1, 0},
};

static void show_heading(Text *text, const Replay *replay)
{
    const ReplayOptions *options = &replay->options;
    text_line(text, TONE_STRONG, "%s", options->archive->url);
    text_add(text, TONE_PLAIN, "  ");
    conditions_to_text(text, &options->conditions, options->archive, options->rating);
    if (options->cpu_slowdown > 1)
        text_add(text, TONE_PLAIN, ", CPU slowed %gx", options->cpu_slowdown);
    text_line(text, TONE_PLAIN, "; %s storage; medians of %u, seed %u", options->warm_storage ? "warm" : "empty",
              options->runs, options->seed);

    const Disturbance *disturbance = &replay->disturbance;
    text_add(text, TONE_FAINT, "  late timers: %u of %u (worst %.1f ms); ", disturbance->late_timers,
             disturbance->timers, (double)disturbance->worst_late_us / 1000);
    if (!isnan(disturbance->spare_cores))
        text_add(text, TONE_FAINT, "spare cores: %.1f of %u; ", disturbance->spare_cores, replay->cores);
    text_line(text, TONE_FAINT, "void loads: %u", replay->void_loads->len);
}

static void add_value(Table *table, const Format *format, double value, bool with_sign)
{
    table_number(table, TONE_PLAIN, value / format->per_unit, format->decimals, with_sign, format->unit);
}

/* `difference` is NULL for a build that stands alone. */
static void add_row(Table *table, const Format *format, double base, double candidate, const Difference *difference)
{
    if (isnan(base) && isnan(candidate))
        return;
    table_cell(table, TONE_PLAIN, "%s", format->label);
    add_value(table, format, base, false);
    if (!difference)
        return;
    add_value(table, format, candidate, false);
    add_value(table, format, difference->delta, true);
    int decimals = format->decimals;
    if (isnan(difference->low))
        table_cell(table, TONE_PLAIN, "-");
    else
        table_cell(table, TONE_PLAIN, "%+.*f to %+.*f", decimals,
                   text_round(difference->low / format->per_unit, decimals), decimals,
                   text_round(difference->high / format->per_unit, decimals));
}

/* `candidate` is `base` for a build that stands alone. */
static void show_table(Text *text, const Variant *base, const Variant *candidate)
{
    bool compared = candidate != base;
    g_autoptr(Table) table = table_new(compared ? "lrrrr" : "lr");
    table_headings(table, "", base->name, NULL);
    if (compared)
        table_headings(table, candidate->name, "mean change", "95% interval", NULL);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        add_row(table, &metric_formats[metric], base->metrics[metric], candidate->metrics[metric],
                compared ? &candidate->comparison.metrics[metric] : NULL);
    for (Row row = ROW_DOCUMENT_END; row < ROW_COUNT; row++)
        add_row(table, &(Format){row_label(row), " ms", 1, 0}, base->rows_ms[row], candidate->rows_ms[row],
                compared ? &candidate->comparison.rows[row] : NULL);
    text_break(text);
    text_table(text, table);
}

static void show_unrecorded(Text *text, const Variant *variant)
{
    const GPtrArray *requests = variant->unrecorded;
    if (requests->len == 0)
        return;
    text_break(text);
    text_line(text, TONE_STRONG, "Unrecorded requests of %s", variant->name);
    for (guint i = 0; i < MIN(requests->len, UNRECORDED_SHOWN); i++) {
        const Unrecorded *request = requests->pdata[i];
        text_line(text, TONE_PLAIN, "  %s %s%s", request->method, request->url,
                  request->before_lcp ? " (before the LCP)" : "");
    }
    if (requests->len > UNRECORDED_SHOWN)
        text_line(text, TONE_PLAIN, "  and %u more, which --json lists", requests->len - UNRECORDED_SHOWN);
}

static void show_calibration_rows(Text *text, const Calibration *calibration)
{
    g_autoptr(Table) table = table_new("lrrrrrl");
    table_headings(table, "calibration", "field", "replay", "error", "", "allowed", "", NULL);
    for (guint i = 0; i < calibration->row_count; i++) {
        const CalibrationRow *row = &calibration->rows[i];
        table_cell(table, TONE_PLAIN, "%s", row_label(row->row));
        table_number(table, TONE_PLAIN, row->field_ms, 0, false, " ms");
        table_number(table, TONE_PLAIN, row->replay_ms, 0, false, " ms");
        table_number(table, TONE_PLAIN, row->error_ms, 0, true, " ms");
        table_number(table, TONE_PLAIN, row->error_percent, 1, true, "%");
        table_number(table, TONE_PLAIN, row->allowed_ms, 0, false, " ms");
        table_cell(table, row->ok ? TONE_GOOD : TONE_BAD, "%s", row->ok ? "ok" : "off");
    }
    text_break(text);
    text_table(text, table);
}

static void show_calibration_verdict(Text *text, const Calibration *calibration)
{
    static const char *const meanings[] = {
        [CALIBRATION_PASS] = "the replay reproduces the field",
        [CALIBRATION_RECORD_AGAIN] = "the archive is not complete",
        [CALIBRATION_MODEL_ERROR] = "the archive is complete, but the replay does not reproduce the field",
        [CALIBRATION_INVALID] = "the loads were disturbed, so they show nothing of the model",
    };
    text_add(text, TONE_STRONG, "Calibration: ");
    text_add(text, calibration->verdict == CALIBRATION_PASS ? TONE_GOOD : TONE_BAD, "%s",
             calibration_verdict_name(calibration->verdict));
    text_line(text, TONE_PLAIN, " (%s)", meanings[calibration->verdict]);
    if (calibration->divergence)
        text_line(text, TONE_PLAIN, "  Where they part: %s", calibration->divergence->summary);
}

static void show_verdict(Text *text, const Variant *base, const Variant *candidate)
{
    static const Tone tones[] = {[VERDICT_INCONCLUSIVE] = TONE_DOUBTFUL,
                                 [VERDICT_SAME] = TONE_STRONG,
                                 [VERDICT_FASTER] = TONE_GOOD,
                                 [VERDICT_SLOWER] = TONE_BAD,
                                 [VERDICT_MIXED] = TONE_BAD};
    const Comparison *comparison = &candidate->comparison;
    text_add(text, TONE_STRONG, "Verdict on %s against %s: ", candidate->name, base->name);
    text_add(text, tones[comparison->verdict], "%s", verdict_name(comparison->verdict));
    double lcp_ms = text_round(comparison->metrics[METRIC_LCP].delta, 0);
    text_add(text, TONE_PLAIN, " (LCP %+.0f ms, %+.1f%%", lcp_ms,
             text_round(100 * lcp_ms / base->metrics[METRIC_LCP], 1));
    if (!isnan(comparison->metrics[METRIC_FCP].delta))
        text_add(text, TONE_PLAIN, "; FCP %+.0f ms", text_round(comparison->metrics[METRIC_FCP].delta, 0));
    text_line(text, TONE_PLAIN, "%s)", base->samples->len < 2 ? "; one pair gives no interval" : "");
}

void report_replay_text(Text *text, const Replay *replay, json_t *next)
{
    const Variant *base = replay->variants->pdata[0];
    guint count = replay->variants->len;
    show_heading(text, replay);
    for (guint i = count == 1 ? 0 : 1; i < count; i++)
        show_table(text, base, replay->variants->pdata[i]);
    if (replay->calibration)
        show_calibration_rows(text, replay->calibration);
    for (guint i = 0; i < count; i++)
        show_unrecorded(text, replay->variants->pdata[i]);

    if (replay->calibration || count > 1)
        text_break(text);
    if (replay->calibration)
        show_calibration_verdict(text, replay->calibration);
    for (guint i = 1; i < count; i++)
        show_verdict(text, base, replay->variants->pdata[i]);
    text_list(text, TONE_BAD, "not valid", replay->invalid_reasons);
    text_list(text, TONE_DOUBTFUL, "warning", replay->warnings);
    next_to_text(text, next);
}
