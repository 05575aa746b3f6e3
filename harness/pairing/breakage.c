#include "harness/pairing/breakage.h"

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

char *breakage_reason(const Variant *base, const Variant *candidate)
{
    char *ending = breakage_other_ending(base, candidate);
    const Unrecorded *miss = new_early_miss(base, candidate);
    if (ending || !miss)
        return ending;
    bool paints_other =
        base->lcp_element && candidate->lcp_element && !g_str_equal(base->lcp_element, candidate->lcp_element);
    g_autoptr(GPtrArray) errors = variant_added_errors(base, candidate);
    if (!paints_other && errors->len == 0)
        return NULL;
    return g_strdup_printf("%s %s got a 404 before the LCP, and the page has %s", miss->method, miss->url,
                           paints_other ? "another LCP element" : "a new error");
}
