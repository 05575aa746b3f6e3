#include "harness/interact/outcome.h"

#include "harness/interact/readings.h"
#include "harness/report/text.h"
#include "harness/stats/panel.h"

#include <math.h>

enum { SUMMARY_MOST_FIGURES = 4 };

typedef struct {
    const Interaction *interaction;
    const Variant *base, *candidate;
} Sides;

static double median(const Variant *variant, guint phase, Figure figure)
{
    return readings_quantile(variant, phase, figure, 0.5);
}

static double ratio(Sides sides, guint phase, Figure figure)
{
    return median(sides.candidate, phase, figure) / median(sides.base, phase, figure);
}

/* Each frame costs the main thread something, so a build that drops frames to raster spares it, and a smooth one keeps
 * it busier. Neither is a change in the work. Long tasks are no such cost. */
static bool follows_frame_rate(Sides sides, guint phase)
{
    const double slack = 1.1;
    double rate = ratio(sides, phase, FIGURE_FRAMES) / ratio(sides, phase, FIGURE_DURATION);
    double base_ms = median(sides.base, phase, FIGURE_MAIN_THREAD);
    double work = 1 + (median(sides.candidate, phase, FIGURE_MAIN_THREAD) - base_ms) /
                          fdim(base_ms, median(sides.base, phase, FIGURE_LONG_TASK_TIME));
    return (rate > slack && work > 1 && work < rate * slack) || (rate < 1 / slack && work < 1 && work > rate / slack);
}

static double mean_change(Sides sides, guint phase, Figure figure)
{
    return readings_paired(sides.base, sides.candidate, phase, figure).mean;
}

/* One long gap is the p95 of 19 frames and not of 25, so a page that only answers later would look smoother. A real
 * change is also one in the time that was lost between frames. */
static bool follows_length(Sides sides, guint phase)
{
    const FigureKind *kind = &figure_kinds[FIGURE_FRAME_GAP];
    double gap_ms = mean_change(sides, phase, FIGURE_FRAME_GAP), frames = mean_change(sides, phase, FIGURE_FRAMES);
    double lost_frames = mean_change(sides, phase, FIGURE_DURATION) / kind->grain - frames, way = copysign(1, gap_ms);
    return fabs(gap_ms) > kind->least.ms && way * frames <= -1 && way * lost_frames < 1.5;
}

static bool decides(Sides sides, guint phase, Figure figure)
{
    return figure_decides(figure, &g_array_index(sides.interaction->workload->phases, Phase, phase)) &&
           !(isnan(median(sides.base, phase, figure)) && isnan(median(sides.candidate, phase, figure))) &&
           !(figure == FIGURE_MAIN_THREAD && follows_frame_rate(sides, phase)) &&
           !(figure == FIGURE_FRAME_GAP && follows_length(sides, phase));
}

static FigureChange change_in(Sides sides, guint phase, Figure figure)
{
    Rule rule = sides.interaction->trial->rule;
    if (!sides.interaction->has_threshold)
        rule.threshold = figure_kinds[figure].least;
    /* A percentage of no blocking time, or of one frame, is less than can be measured. */
    if (rule.threshold.ms == 0 && rule.threshold.percent > 0)
        rule.threshold.ms = figure_kinds[figure].least.ms;
    return (FigureChange){readings_paired(sides.base, sides.candidate, phase, figure),
                          rule_threshold_ms(&rule, median(sides.base, phase, figure))};
}

/* Adds those that decide to `deciding`. */
static void judge_phase(Sides sides, guint phase, Panel panel, PhaseOutcome *outcome, GArray *deciding)
{
    FigureChange changes[FIGURE_COUNT];
    panel.changes = changes;
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        FigureChange change = change_in(sides, phase, figure);
        outcome->effects[figure] = effect_judge(change, panel.looks, panel.figures);
        if (outcome->decides[figure])
            changes[panel.count++] = change;
    }
    outcome->verdict = panel_verdict(panel);
    g_array_append_vals(deciding, changes, panel.count);
}

Outcome *outcome_new(const Interaction *interaction, const Variant *candidate)
{
    const Trial *trial = interaction->trial;
    const Sides sides = {interaction, trial->variants->pdata[0], candidate};
    guint phases = interaction->workload->phases->len;
    Outcome *outcome = g_new(Outcome, 1);
    *outcome = (Outcome){.pairs = readings_pairs(sides.base, candidate), .phases = g_new0(PhaseOutcome, phases)};

    Panel panel = {.looks = rule_looks(&trial->rule, trial->variants->len)};
    for (guint phase = 0; phase < phases; phase++)
        for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
            panel.figures += outcome->phases[phase].decides[figure] = decides(sides, phase, figure);
    g_autoptr(GArray) deciding = g_array_new(FALSE, FALSE, sizeof(FigureChange));
    for (guint phase = 0; phase < phases; phase++)
        judge_phase(sides, phase, panel, &outcome->phases[phase], deciding);

    panel.changes = (const FigureChange *)deciding->data;
    panel.count = deciding->len;
    outcome->verdict = outcome->by_figures = panel_verdict(panel);
    outcome->is_known = panel_is_known(panel);
    guint needed = outcome->verdict == VERDICT_INCONCLUSIVE ? panel_pairs_needed(panel) : 0;
    outcome->more_pairs = needed > outcome->pairs ? needed - outcome->pairs : 0;
    return outcome;
}

void outcome_free(Outcome *outcome)
{
    if (outcome)
        g_free(outcome->phases);
    g_free(outcome);
}

typedef struct {
    const char *label, *phase;
    Difference difference;
    double weight;
} Mention;

static int by_weight(const void *left, const void *right)
{
    double a = ((const Mention *)left)->weight, b = ((const Mention *)right)->weight;
    return (a < b) - (a > b);
}

/* The largest change comes first, and of those that are not settled the largest loss that is possible. */
static GArray *mentions_of(const Outcome *outcome, const Workload *workload, Verdict verdict)
{
    GArray *mentions = g_array_new(FALSE, FALSE, sizeof(Mention));
    for (guint phase = 0; phase < workload->phases->len; phase++)
        for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
            const Effect *effect = &outcome->phases[phase].effects[figure];
            Difference change = effect->difference;
            double size = verdict == VERDICT_INCONCLUSIVE ? fmax(change.high, change.delta) : fabs(change.delta);
            Mention mention = {figure_kinds[figure].label, g_array_index(workload->phases, Phase, phase).name, change,
                               isnan(size) ? INFINITY : size / fmax(effect->threshold_ms, 1)};
            if (outcome->phases[phase].decides[figure] && effect->verdict == verdict)
                g_array_append_val(mentions, mention);
        }
    g_array_sort(mentions, by_weight);
    return mentions;
}

/* Adds a sentence on the figures that have `verdict`, if any do. */
static void list_figures(GString *text, const Outcome *outcome, const Workload *workload, Verdict verdict,
                         const char *opening)
{
    g_autoptr(GArray) mentions = mentions_of(outcome, workload, verdict);
    for (guint i = 0; i < MIN(mentions->len, SUMMARY_MOST_FIGURES); i++) {
        const Mention *mention = &g_array_index(mentions, Mention, i);
        Difference change = mention->difference;
        g_string_append_printf(text, "%s%s%s in %s", i == 0 && text->len ? " " : "", i == 0 ? opening : ", ",
                               mention->label, mention->phase);
        if (isnan(change.delta))
            g_string_append(text, " (one build lacks it)");
        else if (verdict == VERDICT_INCONCLUSIVE && !isnan(change.low))
            g_string_append_printf(text, " (%+.0f to %+.0f ms)", text_round(change.low, 0), text_round(change.high, 0));
        else
            g_string_append_printf(text, " (%+.0f ms)", text_round(change.delta, 0));
    }
    if (mentions->len > SUMMARY_MOST_FIGURES)
        g_string_append_printf(text, " and %u more", mentions->len - SUMMARY_MOST_FIGURES);
    g_string_append(text, mentions->len ? "." : "");
}

char *outcome_summary(const Outcome *outcome, const Workload *workload)
{
    if (outcome->by_figures == VERDICT_SAME)
        return g_strdup("No figure that decides changed by as much as its threshold.");
    GString *text = g_string_new(NULL);
    list_figures(text, outcome, workload, VERDICT_SLOWER, "Worse: ");
    list_figures(text, outcome, workload, VERDICT_FASTER, "Better: ");
    list_figures(text, outcome, workload, VERDICT_INCONCLUSIVE, "Not settled: ");
    return g_string_free(text, FALSE);
}

bool outcome_worst_phase(const Outcome *outcome, const Workload *workload, guint *worst)
{
    double most = 0;
    bool is_shown = outcome->by_figures == VERDICT_SLOWER || outcome->by_figures == VERDICT_MIXED;
    for (guint phase = 0; phase < workload->phases->len; phase++)
        for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
            const Effect *effect = &outcome->phases[phase].effects[figure];
            double loss = effect->difference.delta / fmax(effect->threshold_ms, 1);
            bool counts =
                is_shown ? effect->verdict == VERDICT_SLOWER : effect->difference.delta > effect->threshold_ms;
            if (outcome->phases[phase].decides[figure] && counts && loss > most) {
                most = loss;
                *worst = phase;
            }
        }
    return most > 0;
}
