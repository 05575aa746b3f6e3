#include "harness/replay/breakage.h"

#include "archives/request.h"

#include <string.h>

static const char *final_url(const Variant *variant, guint round)
{
    return ((const Sample *)variant->samples->pdata[round])->final_url;
}

static bool is_same_place(const Archive *archive, const char *one, const char *other, bool with_query)
{
    g_autofree char *a = request_key(archive, "GET", one);
    g_autofree char *b = request_key(archive, "GET", other);
    if (!with_query)
        a[strcspn(a, "?")] = b[strcspn(b, "?")] = '\0';
    return g_str_equal(a, b);
}

static char *other_ending(const Archive *archive, const Variant *base, const Variant *candidate)
{
    /* A page may write a fresh id into its own query on each load. */
    bool is_steady = true;
    for (guint i = 1; i < base->samples->len; i++)
        is_steady &= is_same_place(archive, final_url(base, 0), final_url(base, i), true);
    for (guint i = 0; i < base->samples->len; i++)
        if (!is_same_place(archive, final_url(base, i), final_url(candidate, i), is_steady))
            return g_strdup_printf("it ended at %s, and %s at %s", final_url(candidate, i), base->name,
                                   final_url(base, i));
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

char *breakage_reason(const Archive *archive, const Variant *base, const Variant *candidate)
{
    char *ending = other_ending(archive, base, candidate);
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
