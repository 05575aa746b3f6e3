#include "harness/pairing/variant.h"

#include "base/samples.h"
#include "recorder/waterfall.h"

const char *concern_name(ConcernKind kind)
{
    static const char *const names[] = {
        "withheld",   "unrecorded",     "stub",        "page-error", "final-url",      "ignored-paint", "login-page",
        "same-files", "failed-request", "lcp-element", "parity",     "parity-unknown", "other-work",    "unchecked"};
    return names[kind];
}

Variant *variant_new(const char *name, const char *dist)
{
    Variant *variant = g_new0(Variant, 1);
    variant->name = g_strdup(name);
    variant->dist = g_strdup(dist);
    variant->samples = g_ptr_array_new_with_free_func((GDestroyNotify)sample_free);
    variant->runs = g_ptr_array_new();
    variant->unrecorded = g_ptr_array_new();
    variant->stubbed = g_ptr_array_new();
    variant->synthesised = g_ptr_array_new();
    variant->concerns = g_array_new(FALSE, FALSE, sizeof(Concern));
    variant->errors = g_ptr_array_new();
    return variant;
}

void variant_free(Variant *variant)
{
    g_free(variant->name);
    g_free(variant->dist);
    g_free(variant->breakage);
    g_free(variant->base_breakage);
    g_ptr_array_unref(variant->samples);
    g_ptr_array_unref(variant->runs);
    g_ptr_array_unref(variant->unrecorded);
    g_ptr_array_unref(variant->stubbed);
    g_ptr_array_unref(variant->synthesised);
    g_array_unref(variant->concerns);
    g_ptr_array_unref(variant->errors);
    g_free(variant);
}

const Sample *variant_sample(const Variant *variant, guint round)
{
    return variant->samples->pdata[round];
}

static int by_lcp(const void *left, const void *right)
{
    double a = (*(const Sample *const *)left)->metrics[METRIC_LCP],
           b = (*(const Sample *const *)right)->metrics[METRIC_LCP];
    return (a > b) - (a < b);
}

const Sample *variant_median_sample(const Variant *variant)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, variant->samples, NULL, NULL);
    g_ptr_array_sort(sorted, by_lcp);
    return sorted->pdata[(sorted->len - 1) / 2];
}

PlaceLevel variant_steady_level(const Variant *variant)
{
    PlaceLevel level = PLACE_WHOLE;
    for (guint i = 1; i < variant->samples->len; i++)
        while (level < PLACE_PATH &&
               !g_str_equal(variant_sample(variant, 0)->places[level], variant_sample(variant, i)->places[level]))
            level++;
    return level;
}

const char *runs_lcp_element(const GPtrArray *runs)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    const char *usual = NULL;
    guint most = 0;
    for (guint i = 0; i < runs->len; i++) {
        char *element = ((const Run *)runs->pdata[i])->lcp_element;
        if (!element)
            continue;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, element)) + 1;
        g_hash_table_insert(counts, element, GUINT_TO_POINTER(count));
        if (count > most) {
            most = count;
            usual = element;
        }
    }
    return usual;
}

static void gather(GPtrArray *all, const GPtrArray *more, GHashTable *seen)
{
    for (guint i = 0; i < more->len; i++) {
        Unrecorded *request = more->pdata[i];
        Unrecorded *first = g_hash_table_lookup(seen, request->key);
        if (first) {
            first->before_lcp |= request->before_lcp;
        } else {
            g_hash_table_insert(seen, request->key, request);
            g_ptr_array_add(all, request);
        }
    }
}

double variant_summary(const Variant *variant, Metric metric, const bool *left_out)
{
    g_autoptr(GArray) values = samples_new();
    for (guint i = 0; i < variant->samples->len; i++)
        if (!left_out || !left_out[i])
            samples_add(values, variant_sample(variant, i)->metrics[metric]);
    return samples_quantile(values, metric == METRIC_LCP_P75 ? 0.75 : 0.5);
}

void variant_summarise(Variant *variant)
{
    g_autoptr(GHashTable) unrecorded = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) stubbed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) synthesised = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) errors = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < variant->samples->len; i++) {
        const Sample *sample = variant->samples->pdata[i];
        g_ptr_array_add(variant->runs, sample->run);
        gather(variant->unrecorded, sample->unrecorded, unrecorded);
        gather(variant->stubbed, sample->stubbed, stubbed);
        gather(variant->synthesised, sample->synthesised, synthesised);
        variant->last_paint_ignored |= sample->last_paint_ignored;
        variant->has_service_worker |= sample->has_service_worker;
        for (guint e = 0; e < sample->errors->len; e++)
            if (g_hash_table_add(errors, sample->errors->pdata[e]))
                g_ptr_array_add(variant->errors, sample->errors->pdata[e]);
    }
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        variant->metrics[metric] = variant_summary(variant, metric, NULL);
    waterfall_medians(variant->runs, variant->rows_ms);
    variant->lcp_element = runs_lcp_element(variant->runs);
}

GPtrArray *variant_added_errors(const Variant *base, const Variant *candidate)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < base->errors->len; i++)
        g_hash_table_add(known, base->errors->pdata[i]);
    GPtrArray *errors = g_ptr_array_new();
    for (guint i = 0; i < candidate->errors->len; i++)
        if (!g_hash_table_contains(known, candidate->errors->pdata[i]))
            g_ptr_array_add(errors, candidate->errors->pdata[i]);
    return errors;
}
