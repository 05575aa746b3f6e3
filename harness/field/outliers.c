#include "harness/field/outliers.h"

#include "base/samples.h"
#include "harness/stats/shape.h"

#include <math.h>

enum { LEAST_LOADS = 3, LEAST_EXCESS_MS = 100 };

typedef enum { WAIT_DOCUMENT, WAIT_GATE, WAIT_COUNT } Wait;

static double wait_of(const Variant *variant, guint round, Wait wait)
{
    const Sample *sample = variant_sample(variant, round);
    return wait == WAIT_GATE ? sample->run->rows_ms[ROW_GATE_TTFB] : sample->metrics[METRIC_TTFB];
}

/* Each variant is held to its own median: a server that is always slower for one of them is part of the result. */
static void add_slow_loads(GArray *loads, const Variant *variant, Wait wait)
{
    g_autoptr(GArray) waits = samples_new();
    for (guint round = 0; round < variant->samples->len; round++)
        samples_add(waits, wait_of(variant, round, wait));
    if (waits->len < LEAST_LOADS)
        return;
    Fence fence = shape_fence(waits, 3, LEAST_EXCESS_MS);
    double usual_ms = fence.usual, most_ms = usual_ms + fmax(fence.reach, usual_ms / 2);
    for (guint round = 0; round < variant->samples->len; round++) {
        Outlier load = {round + 1, variant, wait == WAIT_GATE ? "gate" : "document", wait_of(variant, round, wait),
                        usual_ms};
        if (load.wait_ms > most_ms)
            g_array_append_val(loads, load);
    }
}

static int by_round(const void *left, const void *right)
{
    return (int)((const Outlier *)left)->round - (int)((const Outlier *)right)->round;
}

Outliers *outliers_find(const Trial *trial, const Variant *candidate)
{
    Outliers *outliers = g_new(Outliers, 1);
    GArray *loads = outliers->loads = g_array_new(FALSE, FALSE, sizeof(Outlier));
    for (Wait wait = 0; wait < WAIT_COUNT; wait++) {
        add_slow_loads(loads, trial->variants->pdata[0], wait);
        add_slow_loads(loads, candidate, wait);
    }
    g_array_sort(loads, by_round);
    g_autofree bool *left_out = g_new0(bool, candidate->samples->len);
    for (guint i = 0; i < loads->len; i++)
        left_out[g_array_index(loads, Outlier, i).round - 1] = true;
    outliers->without = trial_compare(trial, candidate, left_out);
    return outliers;
}

void outliers_free(Outliers *outliers)
{
    g_array_unref(outliers->loads);
    g_free(outliers);
}
