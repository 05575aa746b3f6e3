#include "harness/pairing/noise.h"

#include "base/samples.h"

#include <math.h>

enum { LEAST_PAIRS = 4, ODD_SIGMAS = 5 };

/* If both paints show a thing, the LCP speaks for them. */
static const Metric paints[] = {METRIC_LCP, METRIC_FCP};

/* A small --threshold does not make one frame an oddity. */
static double least_ms(const Variant *candidate, Metric paint)
{
    const Evidence *evidence = &candidate->comparison.evidence;
    return fmax(RULE_THRESHOLD_MS, (paint == METRIC_LCP ? evidence->lcp : evidence->fcp).threshold_ms);
}

static void add_humps(Noise *noise, const Variant *variant, const Variant *candidate)
{
    for (size_t p = 0; p < G_N_ELEMENTS(paints); p++) {
        g_autoptr(GArray) values = samples_new();
        for (guint i = 0; i < variant->samples->len; i++)
            samples_add(values, variant_sample(variant, i)->metrics[paints[p]]);
        TwoHumps found = {.variant = variant, .paint = paints[p]};
        if (shape_find_humps(values, least_ms(candidate, paints[p]), &found.humps)) {
            g_array_append_val(noise->two_humps, found);
            return;
        }
    }
}

static double delta_of(const Variant *base, const Variant *candidate, guint index, Metric paint)
{
    return variant_sample(candidate, index)->metrics[paint] - variant_sample(base, index)->metrics[paint];
}

static void add_odd_pairs(Noise *noise, const Variant *base, const Variant *candidate, Metric paint, bool *is_odd)
{
    g_autoptr(GArray) deltas = samples_new();
    for (guint i = 0; i < base->samples->len; i++)
        samples_add(deltas, delta_of(base, candidate, i, paint));
    Fence fence = shape_fence(deltas, ODD_SIGMAS, 2 * least_ms(candidate, paint));
    for (guint i = 0; deltas->len >= LEAST_PAIRS && i < base->samples->len; i++) {
        OddPair pair = {variant_sample(base, i)->round, paint, delta_of(base, candidate, i, paint), fence.usual};
        if (!is_odd[i] && fabs(pair.delta_ms - fence.usual) > fence.reach) {
            is_odd[i] = true;
            g_array_append_val(noise->odd_pairs, pair);
        }
    }
}

static int by_round(const void *left, const void *right)
{
    return (int)((const OddPair *)left)->round - (int)((const OddPair *)right)->round;
}

Noise *noise_find(const Trial *trial, const Variant *candidate)
{
    const Variant *base = trial->variants->pdata[0];
    Noise *noise = g_new(Noise, 1);
    noise->odd_pairs = g_array_new(FALSE, FALSE, sizeof(OddPair));
    noise->two_humps = g_array_new(FALSE, FALSE, sizeof(TwoHumps));
    add_humps(noise, base, candidate);
    add_humps(noise, candidate, candidate);
    g_autofree bool *is_odd = g_new0(bool, base->samples->len);
    for (size_t p = 0; p < G_N_ELEMENTS(paints); p++)
        add_odd_pairs(noise, base, candidate, paints[p], is_odd);
    g_array_sort(noise->odd_pairs, by_round);
    noise->without = trial_compare(trial, candidate, is_odd);
    return noise;
}

void noise_free(Noise *noise)
{
    g_array_unref(noise->odd_pairs);
    g_array_unref(noise->two_humps);
    g_free(noise);
}
