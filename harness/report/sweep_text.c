#include "harness/discovery/discovery.h"
#include "harness/lab/check.h"
#include "harness/pairing/budget.h"
#include "harness/report/evidence.h"
#include "harness/report/next.h"
#include "harness/report/parity.h"
#include "harness/report/parts.h"
#include "harness/report/sweep.h"

#include <math.h>

static void show_heading(Text *text, const Sweep *sweep)
{
    const ReplayOptions *options = &sweep->options;
    text_line(text, TONE_STRONG, "%s", options->archive->url);
    for (guint i = 0; i < sweep->cell_count; i += sweep->axes->cpus->len) {
        const Cell *cell = &sweep->cells[i];
        text_add(text, TONE_PLAIN, "  %s: ", cell->network);
        conditions_to_text(text, &cell->replay->options.conditions, options->archive, options->rating);
        text_break(text);
    }
    text_line(text, TONE_PLAIN, "  %s storage; seed %u", options->warm_storage ? "warm" : "empty", options->seed);
}

static bool has_concern(const Cell *cell, guint index)
{
    const GPtrArray *variants = cell->replay->trial->variants;
    return ((const Variant *)variants->pdata[0])->concerns->len ||
           ((const Variant *)variants->pdata[index])->concerns->len;
}

static const char *qualifier(const Cell *cell, guint index)
{
    return cell_is_fcp_only(cell, index) ? " in FCP only" : "";
}

/* Index 0 is a build that stands alone. */
static void add_cell(Table *table, const Cell *cell, guint index)
{
    const Variant *variant = cell->replay->trial->variants->pdata[index];
    const Comparison *comparison = &variant->comparison;
    const char *mark = has_concern(cell, index) ? "*" : "";
    if (cell->failure)
        table_cell(table, TONE_BAD, "failed");
    else if (!trial_is_valid(cell->replay->trial))
        table_cell(table, TONE_BAD, "not valid%s", mark);
    else if (index == 0)
        table_cell(table, TONE_PLAIN, "%s", mark);
    else
        table_cell(table, parity_verdict_tone(variant), "%s%s%s", verdict_name(comparison->verdict),
                   qualifier(cell, index), mark);
    static const Metric paints[] = {METRIC_LCP, METRIC_FCP};
    for (size_t i = 0; i < G_N_ELEMENTS(paints); i++) {
        double ms = index ? comparison->metrics[paints[i]].delta : variant->metrics[paints[i]];
        table_number(table, TONE_PLAIN, cell->failure ? NAN : ms, 0, index > 0, "");
    }
    table_number(table, TONE_FAINT, cell->failure ? NAN : (double)variant->samples->len, 0, false, "");
}

static void show_grid(Text *text, const Sweep *sweep, guint index)
{
    const Variant *base = sweep_variants(sweep)->pdata[0], *variant = sweep_variants(sweep)->pdata[index];
    const GArray *cpus = sweep->axes->cpus;
    g_autoptr(GString) alignments = g_string_new("l");
    for (guint i = 0; i < cpus->len; i++)
        g_string_append(alignments, "llrrr");
    g_autoptr(Table) table = table_new(alignments->str);
    table_headings(table, "network", NULL);
    for (guint i = 0; i < cpus->len; i++) {
        g_autofree char *heading = g_strdup_printf("CPU %gx", g_array_index(cpus, double, i));
        table_headings(table, "|", heading, "LCP", "FCP", index ? "pairs" : "loads", NULL);
    }
    bool is_marked = false;
    for (guint i = 0; i < sweep->cell_count; i++) {
        if (i % cpus->len == 0)
            table_cell(table, TONE_PLAIN, "%s", sweep->cells[i].network);
        table_cell(table, TONE_FAINT, "|");
        add_cell(table, &sweep->cells[i], index);
        is_marked |= has_concern(&sweep->cells[i], index);
    }
    text_break(text);
    if (index)
        text_line(text, TONE_STRONG, "%s against %s (change in ms)", variant->name, base->name);
    else
        text_line(text, TONE_STRONG, "%s (medians in ms)", variant->name);
    text_table(text, table);
    if (is_marked)
        text_line(text, TONE_BAD, "  * in doubt: see the warnings");
}

/* With its figure, as two verdicts may lie just either side of the threshold. */
static void show_side(Text *text, const Cell *cell, guint index)
{
    const Comparison *comparison = &((const Variant *)cell->replay->trial->variants->pdata[index])->comparison;
    text_add(text, TONE_PLAIN, "%s%s on %s (LCP %+.0f ms%s)", verdict_name(comparison->verdict), qualifier(cell, index),
             cell->name, text_round(comparison->metrics[METRIC_LCP].delta, 0),
             has_concern(cell, index) ? ", in doubt" : "");
}

static void show_changes(Text *text, const Sweep *sweep, const GArray *changes, guint index)
{
    bool has_change = false;
    for (guint i = 0; i < changes->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        if (change->variant != index)
            continue;
        has_change = true;
        text_add(text, TONE_STRONG, "The verdict changes: ");
        show_side(text, change->from, index);
        text_add(text, TONE_PLAIN, ", but ");
        show_side(text, change->to, index);
        text_break(text);
    }
    guint counts[VERDICT_MIXED + 1] = {0};
    for (guint i = 0; i < sweep->cell_count; i++)
        counts[cell_verdict(&sweep->cells[i], index)]++;
    for (Verdict verdict = VERDICT_SAME; !has_change && verdict <= VERDICT_MIXED; verdict++)
        if (counts[verdict])
            text_line(text, TONE_STRONG, "The verdict is %s in %u of %u cells", verdict_name(verdict), counts[verdict],
                      sweep->cell_count);
    if (counts[VERDICT_INCONCLUSIVE])
        text_line(text, TONE_DOUBTFUL, "No verdict in %u of %u cells", counts[VERDICT_INCONCLUSIVE], sweep->cell_count);
}

/* Each cell that was measured has the same. */
static void show_parity_concern(Text *text, const Sweep *sweep, guint index)
{
    const Concern *concern = NULL;
    for (guint i = 0; !concern && i < sweep->cell_count; i++)
        concern = parity_concern(sweep->cells[i].replay->trial->variants->pdata[index]);
    if (concern) {
        text_add(text, TONE_BAD, "  but");
        text_line(text, TONE_PLAIN, " %s", concern->line);
    }
}

static void show_checks(Text *text, const Cell *cell)
{
    const Calibration *calibration = cell->replay->calibration;
    g_autoptr(GArray) checks = budget_check(cell->replay->trial);
    if (calibration) {
        text_break(text);
        text_add(text, TONE_STRONG, "Calibration on %s: ", cell->name);
        text_line(text, calibration->verdict == CALIBRATION_PASS ? TONE_GOOD : TONE_BAD, "%s",
                  calibration_verdict_name(calibration->verdict));
        if (calibration->divergence)
            text_line(text, TONE_PLAIN, "  Where they part: %s", calibration->divergence->summary);
    }
    if (checks->len) {
        text_break(text);
        text_add(text, TONE_STRONG, "On %s", cell->name);
        evidence_budgets_to_text(text, cell->replay->trial);
    }
}

/* The chains are the same in each cell, so one is shown. */
static void show_late_chunks(Text *text, const Sweep *sweep, const Variant *variant)
{
    for (const Cell *cell = sweep->cells; cell < sweep->cells + sweep->cell_count; cell++) {
        const json_t *discovery = json_object_get(cell->replay->discoveries, variant->name);
        if (check_state(json_object_get(discovery, "lcp")) == CHECK_OPEN) {
            g_autofree char *name = g_strdup_printf("%s on %s", variant->name, cell->name);
            discovery_text(text, discovery, name);
            return;
        }
    }
}

void report_sweep_text(Text *text, const Sweep *sweep, json_t *next)
{
    guint count = sweep_variants(sweep)->len;
    g_autoptr(GArray) changes = sweep_changes(sweep);
    show_heading(text, sweep);
    for (guint index = count == 1 ? 0 : 1; index < count; index++) {
        show_grid(text, sweep, index);
        if (index) {
            text_break(text);
            show_changes(text, sweep, changes, index);
            show_parity_concern(text, sweep, index);
        }
    }
    for (guint i = 0; i < sweep->cell_count; i++)
        if (!sweep->cells[i].failure)
            show_checks(text, &sweep->cells[i]);
    for (guint i = 0; i < count; i++)
        show_late_chunks(text, sweep, sweep_variants(sweep)->pdata[i]);
    for (guint i = 1; i < count; i++)
        parity_beside_verdict(text, sweep->cells[0].replay, sweep_variants(sweep)->pdata[i]);
    g_autoptr(GPtrArray) reasons = sweep_invalid_reasons(sweep), warnings = sweep_warnings(sweep);
    text_list(text, TONE_BAD, "not valid", reasons);
    text_list(text, TONE_DOUBTFUL, "warning", warnings);
    next_to_text(text, next);
}
