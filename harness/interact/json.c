#include "harness/interact/outcome.h"
#include "harness/interact/readings.h"
#include "harness/interact/result.h"
#include "harness/report/report.h"
#include "harness/report/trial.h"

#include <math.h>

static const Phase *phase_at(const Interaction *interaction, guint phase)
{
    return &g_array_index(interaction->workload->phases, Phase, phase);
}

/* The list of what `describe` makes of each measured phase, with its name. `index` is passed on. */
static json_t *map_phases(const Interaction *interaction, const Variant *variant, guint index,
                          json_t *(*describe)(const Interaction *, const Variant *, guint index, guint phase))
{
    json_t *list = json_array();
    for (guint phase = 0; phase < interaction->workload->phases->len; phase++) {
        if (!phase_at(interaction, phase)->is_measured)
            continue;
        json_t *json = json_pack("{so}", "name", json_from_text(phase_at(interaction, phase)->name));
        json_object_update_new(json, describe(interaction, variant, index, phase));
        json_array_append_new(list, json);
    }
    return list;
}

static json_t *raw_phase(G_GNUC_UNUSED const Interaction *interaction, const Variant *variant, guint round, guint phase)
{
    json_t *figures = json_object();
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        json_object_set_new(figures, figure_kinds[figure].id,
                            json_from_number(readings_value(variant, round, phase, figure)));
    return json_pack("{so}", "figures", figures);
}

/* That of the load with the slowest interaction. */
static const char *inp_target(const Variant *variant, guint phase)
{
    double worst_ms = readings_quantile(variant, phase, FIGURE_INP, 1);
    for (guint round = 0; round < variant->samples->len; round++)
        if (readings_value(variant, round, phase, FIGURE_INP) == worst_ms)
            return readings_at(variant, round, phase)->inp_target;
    return NULL;
}

static json_t *summed_phase(G_GNUC_UNUSED const Interaction *interaction, const Variant *variant,
                            G_GNUC_UNUSED guint build, guint phase)
{
    json_t *figures = json_object(), *measures = json_array();
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        double median = readings_quantile(variant, phase, figure, 0.5);
        if (!isnan(median))
            json_object_set_new(figures, figure_kinds[figure].id,
                                json_pack("{so so so}", "median", json_from_number(median), "min",
                                          json_from_number(readings_quantile(variant, phase, figure, 0)), "max",
                                          json_from_number(readings_quantile(variant, phase, figure, 1))));
    }
    g_autoptr(GArray) summaries = readings_measures(variant, phase);
    for (guint i = 0; i < summaries->len; i++) {
        const MeasureSummary *summary = &g_array_index(summaries, MeasureSummary, i);
        json_array_append_new(measures, json_pack("{so so so}", "name", json_from_text(summary->name), "count",
                                                  json_from_number(summary->count), "totalMs",
                                                  json_from_number(summary->total_ms)));
    }
    return json_pack("{so so so}", "figures", figures, "inpTarget", json_from_text(inp_target(variant, phase)),
                     "measures", measures);
}

static json_t *build_to_json(const Interaction *interaction, guint build)
{
    const Variant *variant = interaction->trial->variants->pdata[build];
    bool has_figures = interaction_has_figures(interaction, build);
    json_t *samples = json_array();
    for (guint round = 0; has_figures && round < variant->samples->len; round++)
        json_array_append_new(samples, json_pack("{si so}", "round", (int)variant_sample(variant, round)->round,
                                                 "phases", map_phases(interaction, variant, round, raw_phase)));
    return json_pack("{so so si so so so so so}", "dist", json_from_text(variant->dist), "rejected",
                     json_from_text(interaction->rejections->pdata[build]), "runs", (int)variant->samples->len,
                     "phases", has_figures ? map_phases(interaction, variant, build, summed_phase) : json_array(),
                     "samples", samples, "errors", json_from_texts(variant->errors), "unrecorded",
                     unrecorded_to_json(variant->unrecorded, true), "concerns", concerns_to_json(variant, NULL));
}

/* Those that both builds have. */
static json_t *compared_measures(const Trial *trial, const Variant *candidate, guint phase)
{
    const Variant *base = trial->variants->pdata[0];
    g_autoptr(GArray) before = readings_measures(base, phase), after = readings_measures(candidate, phase);
    json_t *measures = json_array();
    for (guint i = 0; i < after->len; i++) {
        const char *name = g_array_index(after, MeasureSummary, i).name;
        bool is_shared = false;
        for (guint j = 0; j < before->len; j++)
            is_shared |= g_str_equal(g_array_index(before, MeasureSummary, j).name, name);
        if (!is_shared)
            continue;
        Paired paired = readings_paired_measure(base, candidate, phase, name);
        double risk = looks_interval_risk(rule_looks(&trial->rule, trial->variants->len), paired.pairs);
        json_t *json = json_pack("{so}", "name", json_from_text(name));
        json_object_update_new(json, difference_to_json(paired_difference(paired, risk)));
        json_array_append_new(measures, json);
    }
    return measures;
}

static json_t *compared_phase(const Interaction *interaction, const Variant *candidate, guint build, guint phase)
{
    const Outcome *whole = interaction->outcomes->pdata[build];
    const PhaseOutcome *outcome = &whole->phases[phase];
    json_t *figures = json_object();
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        const Effect *effect = &outcome->effects[figure];
        if (isnan(effect->difference.delta) && !outcome->decides[figure])
            continue;
        json_t *json = difference_to_json(effect->difference);
        if (outcome->decides[figure])
            json_object_update_new(
                json, json_pack("{so ss}", "threshold", json_from_number(effect->threshold_ms), "verdict",
                                verdict_name(whole->is_withheld ? VERDICT_INCONCLUSIVE : effect->verdict)));
        json_object_set_new(figures, figure_kinds[figure].id, json);
    }
    return json_pack("{ss so so}", "verdict", verdict_name(outcome->verdict), "figures", figures, "measures",
                     compared_measures(interaction->trial, candidate, phase));
}

static char *summarise(const Interaction *interaction, guint build)
{
    const Outcome *outcome = interaction->outcomes->pdata[build];
    const char *rejection = interaction->rejections->pdata[build];
    if (rejection)
        return g_strdup(rejection);
    if (!outcome || !trial_is_valid(interaction->trial))
        return g_strdup("The run is not valid.");
    return outcome->is_withheld ? g_strdup("The builds may not have done the same work.")
                                : outcome_summary(outcome, interaction->workload);
}

static json_t *outcome_to_json(const Interaction *interaction, guint build)
{
    const Variant *base = interaction->trial->variants->pdata[0];
    const Variant *candidate = interaction->trial->variants->pdata[build];
    const Outcome *outcome = interaction->outcomes->pdata[build];
    const char *verdict = interaction->rejections->pdata[build]
                              ? "rejected"
                              : verdict_name(outcome ? outcome->verdict : VERDICT_INCONCLUSIVE);
    g_autofree char *summary = summarise(interaction, build);
    return json_pack("{ss ss si so so so so}", "verdict", verdict, "base", base->name, "pairs",
                     (int)readings_pairs(base, candidate), "summary", json_from_text(summary), "morePairs",
                     outcome && outcome->more_pairs ? json_integer(outcome->more_pairs) : json_null(), "concerns",
                     concerns_to_json(base, candidate), "phases",
                     outcome ? map_phases(interaction, candidate, build, compared_phase) : json_array());
}

static void add_figure_kinds(json_t *json)
{
    json_t *kinds = json_array(), *meanings = json_object();
    for (const FigureKind *kind = figure_kinds; kind < figure_kinds + FIGURE_COUNT; kind++) {
        json_array_append_new(kinds, json_pack("{ss ss ss si}", "id", kind->id, "label", kind->label, "unit",
                                               kind->unit, "decimals", kind->decimals));
        json_object_set_new(meanings, kind->id, json_string(kind->meaning));
    }
    json_object_set_new(meanings, "measures", json_string(figure_measures_meaning));
    json_object_update_new(json, json_pack("{so so}", "figures", kinds, "meanings", meanings));
}

static void add_setting(json_t *json, const Interaction *interaction)
{
    const ReplayOptions *options = &interaction->options;
    const Archive *archive = options->archive;
    json_t *names = json_array();
    for (guint phase = 0; phase < interaction->workload->phases->len; phase++)
        if (phase_at(interaction, phase)->is_measured)
            json_array_append_new(names, json_from_text(phase_at(interaction, phase)->name));
    json_object_update_new(
        json, json_pack("{so so s{so so} s{si si} so sI so}", "url", json_from_text(archive->url), "archive",
                        json_from_text(archive->is_blank ? NULL : archive_location(archive)), "workload", "name",
                        json_from_text(interaction->workload->name), "phases", names, "viewport", "width",
                        archive->viewport_width ? archive->viewport_width : LOAD_WIDTH, "height",
                        archive->viewport_height ? archive->viewport_height : LOAD_HEIGHT, "conditions",
                        replay_conditions_to_json(options), "seed", (json_int_t)options->seed, "renderer",
                        json_from_text(interaction_renderer(interaction))));
    json_object_update_new(json_object_get(json, "machine"),
                           json_pack("{so sO}", "chromeVersion", json_from_text(interaction->chrome_version),
                                     "renderer", json_object_get(json, "renderer")));
    if (!interaction->has_threshold)
        json_object_set_new(json_object_get(json, "sampling"), "threshold", json_null());
}

json_t *interaction_to_json(const Interaction *interaction)
{
    const GPtrArray *variants = interaction->trial->variants;
    json_t *builds = json_object(), *comparisons = json_object();
    for (guint i = 0; i < variants->len; i++) {
        const char *name = ((const Variant *)variants->pdata[i])->name;
        json_object_set_new(builds, name, build_to_json(interaction, i));
        if (i)
            json_object_set_new(comparisons, name, outcome_to_json(interaction, i));
    }
    json_t *json = json_pack("{ss}", "kind", "interact");
    json_object_update_new(json, rounds_to_json(interaction->trial, builds, comparisons));
    add_setting(json, interaction);
    add_figure_kinds(json);
    return json;
}
