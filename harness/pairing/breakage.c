#include "harness/pairing/breakage.h"

#include <math.h>
#include <string.h>

char *breakage_other_ending(const Variant *base, const Variant *candidate)
{
    PlaceLevel level = variant_steady_level(base);
    for (guint i = 0; i < base->samples->len; i++) {
        const Sample *before = variant_sample(base, i), *after = variant_sample(candidate, i);
        if (!g_str_equal(before->places[level], after->places[level]))
            return g_strdup_printf("it ended at %s, and %s at %s", after->final_url, base->name, before->final_url);
    }
    return NULL;
}

static const Unrecorded *new_early_miss(const Variant *base, const Variant *candidate)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < base->unrecorded->len; i++)
        g_hash_table_add(known, ((Unrecorded *)base->unrecorded->pdata[i])->key);
    for (guint i = 0; i < candidate->unrecorded->len; i++) {
        const Unrecorded *request = candidate->unrecorded->pdata[i];
        if (request->before_lcp && !g_hash_table_contains(known, request->key))
            return request;
    }
    return NULL;
}

static const RunRequest *failure_at(const Sample *sample, guint place)
{
    return &g_array_index(sample->run->requests, RunRequest, g_array_index(sample->failed, guint, place));
}

/* Without the query, which may differ on every load. */
static char *endpoint_of(const RunRequest *request)
{
    return g_strdup_printf("%s %.*s", request->method, (int)strcspn(request->url, "?"), request->url);
}

char *breakage_new_failure(const Variant *other, const Variant *variant)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint round = 0; round < other->samples->len; round++)
        for (guint i = 0; i < variant_sample(other, round)->failed->len; i++)
            g_hash_table_add(known, endpoint_of(failure_at(variant_sample(other, round), i)));
    for (guint round = 0; round < variant->samples->len; round++) {
        const Sample *sample = variant_sample(variant, round);
        /* The shell of a broken page may paint before the request that was to fill it. */
        double lcp_ms = fmax(sample->metrics[METRIC_LCP], other->metrics[METRIC_LCP]);
        for (guint i = 0; i < sample->failed->len; i++) {
            const RunRequest *request = failure_at(sample, i);
            g_autofree char *endpoint = endpoint_of(request);
            if (request->start_ms < lcp_ms && !g_hash_table_contains(known, endpoint))
                return request->status >= 400 ? g_strdup_printf("%s got a %d", endpoint, request->status)
                                              : g_strdup_printf("%s failed", endpoint);
        }
    }
    return NULL;
}

char *breakage_reason(const Variant *other, const Variant *variant)
{
    if (variant_sample(variant, 0)->gate_is_named && isnan(variant->rows_ms[ROW_GATE_START]) &&
        !isnan(other->rows_ms[ROW_GATE_START]))
        return g_strdup_printf("%s never asked for the gate, and %s did", variant->name, other->name);
    const Unrecorded *miss = new_early_miss(other, variant);
    g_autofree char *failure =
        miss ? g_strdup_printf("%s %s got a 404", miss->method, miss->url) : breakage_new_failure(other, variant);
    if (!failure)
        return NULL;
    bool paints_other =
        other->lcp_element && variant->lcp_element && !g_str_equal(other->lcp_element, variant->lcp_element);
    g_autoptr(GPtrArray) errors = variant_added_errors(other, variant);
    if (!paints_other && errors->len == 0)
        return NULL;
    return g_strdup_printf("in %s, %s before the LCP, and the page has %s", variant->name, failure,
                           paints_other ? "another LCP element" : "a new error");
}
