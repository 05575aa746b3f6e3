#include "harness/interact/readings.h"

#include "base/budget.h"
#include "base/samples.h"

#include <math.h>

const PhaseReading *readings_at(const Variant *variant, guint round, guint phase)
{
    const Playing *playing = variant_sample(variant, round)->playing;
    return playing->rejection ? NULL : &g_array_index(playing->phases, PhaseReading, phase);
}

double readings_value(const Variant *variant, guint round, guint phase, Figure figure)
{
    const PhaseReading *reading = readings_at(variant, round, phase);
    return reading ? figure_read(reading, figure) : NAN;
}

double readings_quantile(const Variant *variant, guint phase, Figure figure, double fraction)
{
    g_autoptr(GArray) values = samples_new();
    for (guint round = 0; round < variant->samples->len; round++)
        samples_add(values, readings_value(variant, round, phase, figure));
    return samples_quantile(values, fraction);
}

guint readings_pairs(const Variant *base, const Variant *candidate)
{
    return MIN(base->samples->len, candidate->samples->len);
}

Paired readings_paired(const Variant *base, const Variant *candidate, guint phase, Figure figure)
{
    double differences[RULE_MAX_ROUNDS];
    guint pairs = readings_pairs(base, candidate);
    for (guint round = 0; round < pairs; round++)
        differences[round] =
            readings_value(candidate, round, phase, figure) - readings_value(base, round, phase, figure);
    return paired_sum_up(differences, pairs, figure_kinds[figure].grain);
}

static PageMeasure measure_at(const Variant *variant, guint round, guint phase, const char *name)
{
    const PhaseReading *reading = readings_at(variant, round, phase);
    for (guint i = 0; reading && i < reading->measures->len; i++)
        if (g_str_equal(g_array_index(reading->measures, PageMeasure, i).name, name))
            return g_array_index(reading->measures, PageMeasure, i);
    return (PageMeasure){0};
}

static MeasureSummary summarise_measure(const Variant *variant, guint phase, const char *name)
{
    g_autoptr(GArray) counts = samples_new(), totals = samples_new();
    for (guint round = 0; round < variant->samples->len; round++) {
        PageMeasure measure = measure_at(variant, round, phase, name);
        samples_add(counts, measure.count);
        samples_add(totals, measure.total_ms);
    }
    return (MeasureSummary){name, samples_median(counts), samples_median(totals)};
}

static int by_total(const void *left, const void *right)
{
    double a = ((const MeasureSummary *)left)->total_ms, b = ((const MeasureSummary *)right)->total_ms;
    return (a < b) - (a > b);
}

/* How many loads have each name. */
static GHashTable *count_names(const Variant *variant, guint phase, GPtrArray *names)
{
    GHashTable *loads = g_hash_table_new(text_hash, g_str_equal);
    for (guint round = 0; round < variant->samples->len; round++) {
        const PhaseReading *reading = readings_at(variant, round, phase);
        for (guint i = 0; reading && i < reading->measures->len; i++) {
            char *name = g_array_index(reading->measures, PageMeasure, i).name;
            guint count = GPOINTER_TO_UINT(g_hash_table_lookup(loads, name)) + 1;
            if (g_hash_table_insert(loads, name, GUINT_TO_POINTER(count)))
                g_ptr_array_add(names, name);
        }
    }
    return loads;
}

GArray *readings_measures(const Variant *variant, guint phase)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) loads = count_names(variant, phase, names);
    GArray *summaries = g_array_new(FALSE, FALSE, sizeof(MeasureSummary));
    for (guint i = 0; i < names->len; i++) {
        /* The others have a median of 0. */
        if (2 * GPOINTER_TO_UINT(g_hash_table_lookup(loads, names->pdata[i])) < variant->samples->len)
            continue;
        MeasureSummary summary = summarise_measure(variant, phase, names->pdata[i]);
        g_array_append_val(summaries, summary);
    }
    g_array_sort(summaries, by_total);
    return g_array_set_size(summaries, MIN(summaries->len, READINGS_MOST_MEASURES));
}

Paired readings_paired_measure(const Variant *base, const Variant *candidate, guint phase, const char *name)
{
    double differences[RULE_MAX_ROUNDS];
    guint pairs = readings_pairs(base, candidate);
    for (guint round = 0; round < pairs; round++)
        differences[round] =
            measure_at(candidate, round, phase, name).total_ms - measure_at(base, round, phase, name).total_ms;
    return paired_sum_up(differences, pairs, 0);
}
