#include "harness/interact/result.h"
#include "harness/interact/sheet.h"
#include "harness/report/comment/writer.h"
#include "harness/report/next.h"
#include "harness/report/tone.h"
#include "harness/report/trial.h"

typedef struct {
    Text *text;
    const json_t *result;
    GHashTable *shown; /* the ids of the figures */
} Page;

static void show_heading(Text *text, const Interaction *interaction, const json_t *result)
{
    const ReplayOptions *options = &interaction->options;
    const Trial *trial = interaction->trial;
    text_line(text, TONE_STRONG, "%s, with the workload %s", options->archive->url, interaction->workload->name);
    text_add(text, TONE_PLAIN, "  %.0fx%.0f, ", number_at(at(result, "viewport"), "width"),
             number_at(at(result, "viewport"), "height"));
    conditions_to_text(text, &options->conditions, options->archive, options->rating);
    if (options->cpu_slowdown > 1)
        text_add(text, TONE_PLAIN, ", CPU slowed %gx", options->cpu_slowdown);
    text_line(text, TONE_PLAIN, "; medians of %u, seed %u", trial_rounds(trial), options->seed);
    text_add(text, TONE_FAINT, "  renderer: %s; ", interaction_renderer(interaction));
    if (!isnan(trial->disturbance.spare_cores))
        text_add(text, TONE_FAINT, "spare cores: %.1f of %u; ", trial->disturbance.spare_cores, trial->cores);
    text_line(text, TONE_FAINT, "void loads: %u", trial->void_loads->len);
}

static void add_range(Table *table, bool with_sign, int decimals, double low, double high)
{
    if (isnan(low))
        table_cell(table, TONE_PLAIN, "-");
    else if (with_sign)
        table_cell(table, TONE_PLAIN, "%+.*f to %+.*f", decimals, text_round(low, decimals), decimals,
                   text_round(high, decimals));
    else
        table_cell(table, TONE_PLAIN, "%.*f to %.*f", decimals, low, decimals, high);
}

static void add_row(Table *table, const SheetRow *row, bool is_compared)
{
    const MetricFormat *format = &row->format;
    table_cell(table, TONE_PLAIN, row->is_measure ? "measure %s" : "%s", format->label);
    table_number(table, TONE_PLAIN, row->values[0], format->decimals, false, format->unit);
    if (!is_compared) {
        add_range(table, false, format->decimals, row->least, row->most);
        return;
    }
    const char *verdict = json_text_at(row->difference, "verdict");
    table_number(table, TONE_PLAIN, row->values[1], format->decimals, false, format->unit);
    table_number(table, TONE_PLAIN, number_at(row->difference, "delta"), format->decimals, true, format->unit);
    add_range(table, true, format->decimals, number_at(row->difference, "low"), number_at(row->difference, "high"));
    table_cell(table, verdict_name_tone(verdict), "%s", verdict ? verdict : "");
}

/* `candidate` is NULL for a build by itself. */
static void show_phase(const Page *page, const char *base, const char *candidate, size_t phase)
{
    const json_t *own = sheet_phase(page->result, "variants", candidate ? candidate : base, phase);
    const char *verdict = json_text_at(sheet_phase(page->result, "comparisons", candidate, phase), "verdict");
    text_break(page->text);
    text_add(page->text, TONE_STRONG, "Phase %s%s", json_text_at(own, "name"), verdict ? ": " : "");
    text_line(page->text, verdict_name_tone(verdict), "%s", verdict ? verdict : "");
    g_autoptr(Table) table = table_new(candidate ? "lrrrrl" : "lrr");
    if (candidate)
        table_headings(table, "", base, candidate, "mean change", "95% interval", "", NULL);
    else
        table_headings(table, "", base, "least to most", NULL);
    g_autoptr(GArray) rows = sheet_rows(page->result, base, candidate, phase);
    for (guint i = 0; i < rows->len; i++) {
        add_row(table, &g_array_index(rows, SheetRow, i), candidate != NULL);
        g_hash_table_add(page->shown, (char *)g_array_index(rows, SheetRow, i).id);
    }
    text_table(page->text, table);
    if (json_text_at(own, "inpTarget"))
        text_line(page->text, TONE_PLAIN, "  The slowest interaction: %s", json_text_at(own, "inpTarget"));
}

static void show_meanings(const Page *page)
{
    if (g_hash_table_size(page->shown) == 0)
        return;
    text_break(page->text);
    text_line(page->text, TONE_STRONG, "What the figures mean");
    for (const FigureKind *kind = figure_kinds; kind < figure_kinds + FIGURE_COUNT; kind++)
        if (g_hash_table_contains(page->shown, kind->id))
            text_line(page->text, TONE_FAINT, "  %s: %s", kind->label, kind->meaning);
    if (g_hash_table_contains(page->shown, "measures"))
        text_line(page->text, TONE_FAINT, "  measure: %s", figure_measures_meaning);
}

static void show_verdict(Text *text, const Trial *trial, const Variant *candidate, const json_t *comparison)
{
    const Variant *base = trial->variants->pdata[0];
    const char *verdict = json_text_at(comparison, "verdict");
    text_add(text, TONE_STRONG, "Verdict on %s against %s: ", candidate->name, base->name);
    text_line(text, verdict_name_tone(verdict), "%s", verdict);
    text_line(text, TONE_PLAIN, "  %s", json_text_at(comparison, "summary"));
    concerns_to_text(text, candidate);
    concerns_to_text(text, base);
    if (number_at(comparison, "morePairs") > 0)
        text_line(text, TONE_PLAIN, "  %s would take about %.0f more pairs to tell.",
                  trial->stop == STOP_TIME ? "The time of --max-time ran out. It" : "It",
                  number_at(comparison, "morePairs"));
}

void interaction_to_text(Text *text, const Interaction *interaction, const json_t *result)
{
    const Trial *trial = interaction->trial;
    const char *base = ((const Variant *)trial->variants->pdata[0])->name;
    guint count = trial->variants->len;
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    const Page page = {text, result, shown};
    show_heading(text, interaction, result);
    for (guint i = count == 1 ? 0 : 1; i < count; i++) {
        const char *name = ((const Variant *)trial->variants->pdata[i])->name;
        for (size_t phase = 0; sheet_phase(result, "variants", name, phase); phase++)
            show_phase(&page, base, i ? name : NULL, phase);
    }
    show_meanings(&page);
    if (count > 1)
        text_break(text);
    for (guint i = 1; i < count; i++) {
        const Variant *candidate = trial->variants->pdata[i];
        show_verdict(text, trial, candidate, at(at(result, "comparisons"), candidate->name));
    }
    trial_warnings_to_text(text, trial, count > 1);
    next_to_text(text, json_object_get(result, "next"));
}
