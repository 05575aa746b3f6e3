#include "harness/parity/lcp.h"

#include "harness/pairing/element.h"
#include "harness/parity/run.h"

const json_t *lcp_of_original(const Target *target, const Anchor *anchor)
{
    const json_t *lcp = json_object_get(anchor->json, "lcp");
    g_autofree char *other = target_other_conditions(target, json_object_get(lcp, "conditions"));
    return other ? NULL : json_object_get(lcp, "loads");
}

bool lcp_note(const Target *target, Anchor *anchor, const Variant *variant, const char *digest, GError **error)
{
    if (g_strcmp0(digest, anchor->digest) != 0 || variant->samples->len < 2 || lcp_of_original(target, anchor))
        return true;
    json_object_set_new(anchor->json, "lcp",
                        json_pack("{so so so so}", "element", json_from_text(variant->lcp_element), "at", store_now(),
                                  "loads", parity_timed(variant), "conditions", target_conditions(target)));
    return anchor_save(target, anchor, error);
}

/* An original may have one element in some loads and another in the rest. */
static char *change_from(const json_t *loads, const Sample *sample)
{
    g_autofree char *first = NULL;
    for (size_t i = 0; i < json_array_size(loads); i++) {
        const json_t *load = json_array_get(loads, i);
        Run run = {.lcp_element = (char *)json_text_at(load, "element")};
        Sample before = {
            .run = &run, .lcp_url = (char *)json_text_at(load, "url"), .lcp_size = json_number_at(load, "size", 0)};
        g_autoptr(GPtrArray) one = g_ptr_array_new(), other = g_ptr_array_new();
        g_ptr_array_add(one, &before);
        g_ptr_array_add(other, (Sample *)sample);
        guint pairs;
        char *change =
            element_change(&(Variant){.name = "the original", .samples = one}, &(Variant){.samples = other}, &pairs);
        if (!change)
            return NULL;
        if (first)
            g_free(change);
        else
            first = change;
    }
    return g_steal_pointer(&first);
}

json_t *lcp_compare(const Target *target, const Anchor *anchor, const Variant *variant)
{
    const json_t *loads = lcp_of_original(target, anchor);
    const char *original = json_text_at(json_object_get(anchor->json, "lcp"), "element");
    bool is_original = g_strcmp0(anchor->digest, target->digest) == 0;
    bool is_known = is_original || (json_array_size(loads) && original && variant->lcp_element);
    g_autofree char *change = is_known && !is_original ? change_from(loads, variant_median_sample(variant)) : NULL;
    json_t *own_loads = parity_timed(variant);
    if (is_known && !is_original && !change)
        change = parity_timed_placeholder(loads, own_loads);
    g_autofree char *summary =
        change     ? g_strdup_printf("Unlike before, %s", change)
        : is_known ? g_strdup_printf("The LCP element is the original's: %s",
                                     variant->lcp_element ? variant->lcp_element : "it has no name")
        : loads    ? g_strdup("Chrome did not name the LCP element, so it may not be the original's")
                   : g_strdup("The original has no full scan in these conditions, so its LCP element is not known");
    return json_pack("{so so so so so}", "same", is_known ? json_boolean(!change) : json_null(), "element",
                     json_from_text(variant->lcp_element), "original", json_from_text(original), "summary",
                     json_from_text(summary), "loads", own_loads);
}
