#include "harness/report/evidence.h"
#include "harness/report/parity.h"
#include "harness/report/parts.h"
#include "harness/report/tone.h"
#include "harness/report/trial.h"

#include <math.h>

static void add_value(Table *table, const MetricFormat *format, double value, bool with_sign)
{
    table_number(table, TONE_PLAIN, value / format->per_unit, format->decimals, with_sign, format->unit);
}

/* `difference` is NULL for a build that stands alone. */
static void add_row(Table *table, const MetricFormat *format, double base, double candidate,
                    const Difference *difference)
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
        add_row(table, &(MetricFormat){row_label(row), " ms", 1, 0}, base->rows_ms[row], candidate->rows_ms[row],
                compared ? &candidate->comparison.rows[row] : NULL);
    text_break(text);
    text_table(text, table);
}

void trial_tables_to_text(Text *text, const Trial *trial)
{
    guint count = trial->variants->len;
    for (guint i = count == 1 ? 0 : 1; i < count; i++)
        show_table(text, trial->variants->pdata[0], trial->variants->pdata[i]);
}

static void add_paints(Text *text, const Variant *base, const Comparison *comparison)
{
    double lcp_ms = text_round(comparison->metrics[METRIC_LCP].delta, 0);
    text_add(text, TONE_PLAIN, " (LCP %+.0f ms, %+.1f%%", lcp_ms,
             text_round(100 * lcp_ms / base->metrics[METRIC_LCP], 1));
    if (!isnan(comparison->metrics[METRIC_FCP].delta))
        text_add(text, TONE_PLAIN, "; FCP %+.0f ms", text_round(comparison->metrics[METRIC_FCP].delta, 0));
    text_line(text, TONE_PLAIN, "%s)", comparison->pairs < 2 ? "; one pair gives no interval" : "");
}

void comparison_to_text(Text *text, const Variant *base, const Comparison *comparison)
{
    text_add(text, verdict_tone(comparison->verdict), "%s", verdict_name(comparison->verdict));
    add_paints(text, base, comparison);
}

static const char *objection_to(const Variant *candidate)
{
    const Concern *concern = parity_concern(candidate);
    Verdict verdict = candidate->comparison.verdict;
    if (!concern || (verdict != VERDICT_FASTER && verdict != VERDICT_SAME))
        return "";
    return concern->kind == CONCERN_PARITY ? ", but a page differs" : ", but a page is UNKNOWN";
}

void concerns_to_text(Text *text, const Variant *variant)
{
    for (guint i = 0; i < variant->concerns->len; i++) {
        text_add(text, TONE_BAD, "  but");
        text_line(text, TONE_PLAIN, " %s", g_array_index(variant->concerns, Concern, i).line);
    }
}

void verdict_to_text(Text *text, const Trial *trial, const Variant *candidate)
{
    const Variant *base = trial->variants->pdata[0];
    text_add(text, TONE_STRONG, "Verdict on %s against %s: ", candidate->name, base->name);
    text_add(text, parity_verdict_tone(candidate), "%s%s", verdict_name(candidate->comparison.verdict),
             objection_to(candidate));
    add_paints(text, base, &candidate->comparison);
    concerns_to_text(text, candidate);
    concerns_to_text(text, base);
    evidence_to_text(text, trial, candidate);
}

void trial_warnings_to_text(Text *text, const Trial *trial, bool concerns_shown)
{
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    g_ptr_array_extend(rest, trial->warnings, NULL, NULL);
    for (guint i = 0; concerns_shown && i < trial->variants->len; i++) {
        const GArray *concerns = ((const Variant *)trial->variants->pdata[i])->concerns;
        for (guint c = 0; c < concerns->len; c++)
            g_ptr_array_remove(rest, (void *)g_array_index(concerns, Concern, c).line);
    }
    evidence_budgets_to_text(text, trial);
    text_list(text, TONE_BAD, "not valid", trial->invalid_reasons);
    text_list(text, TONE_DOUBTFUL, "warning", rest);
}
