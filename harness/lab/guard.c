#include "harness/lab/guard.h"

#include "harness/why/kinship.h"

#include <math.h>

static const double most_cls_growth = 0.02;

/* Takes `failure`, which is NULL if that part holds. */
static void put(json_t *guard, const char *key, char *failure)
{
    json_object_set_new(guard, key, json_boolean(!failure));
    if (failure)
        json_array_append_new(json_object_get(guard, "failures"), json_from_text(failure));
    g_free(failure);
}

static char *find_unready(const Variant *variant, const char *const *features, json_t *missing)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (; *features; features++) {
        bool is_ready = true;
        for (guint i = 0; i < variant->samples->len; i++) {
            char **ready = variant_sample(variant, i)->ready;
            is_ready &= ready && g_strv_contains((const char *const *)ready, *features);
        }
        if (is_ready)
            continue;
        json_array_append_new(missing, json_from_text(*features));
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", *features);
    }
    return names->len ? g_strdup_printf("window.__ready lacked %s when the page had settled", names->str) : NULL;
}

static char *find_unobserved(const Variant *variant, Metric paint, const char *name)
{
    for (guint i = 0; i < variant->samples->len; i++)
        if (isnan(variant_sample(variant, i)->metrics[paint]))
            return g_strdup_printf("load %u had no %s", i + 1, name);
    return NULL;
}

static char *find_other_page(const Variant *variant)
{
    for (guint i = 0; !variant->breakage && i < variant->concerns->len; i++) {
        const Concern *concern = &g_array_index(variant->concerns, Concern, i);
        if (concern->kind == CONCERN_LCP_ELEMENT)
            return g_strdup(concern->line);
    }
    return variant->breakage ? g_strconcat("the page seems broken: ", variant->breakage, NULL) : NULL;
}

/* A message may name a hashed file, a minified variable or a time, and be the same error. */
static char *error_key(const char *message)
{
    g_autoptr(GRegex) unsteady =
        g_regex_new("https?://\\S+|[\\w$]*\\d[\\w$]*|(?<![\\w$])[\\w$]{1,2}(?![\\w$])", 0, 0, NULL);
    char *key = g_regex_replace_literal(unsteady, message, -1, 0, "", 0, NULL);
    return key ? key : g_strdup(message);
}

static char *find_new_error(const Variant *base, const Variant *variant)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < base->errors->len; i++)
        g_hash_table_add(known, error_key(base->errors->pdata[i]));
    for (guint i = 0; i < variant->errors->len; i++)
        if (g_hash_table_add(known, error_key(variant->errors->pdata[i])))
            return g_strconcat("the page has a new error: ", variant->errors->pdata[i], NULL);
    return NULL;
}

static char *miss_key(const Unrecorded *miss)
{
    g_autofree char *loose = kinship_loose_key(&(RunRequest){.method = miss->method, .url = miss->url});
    return g_strjoin(" ", loose, miss->operation, NULL);
}

static char *find_new_miss(const Variant *base, const Variant *variant)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < base->unrecorded->len; i++)
        g_hash_table_add(known, miss_key(base->unrecorded->pdata[i]));
    for (guint i = 0; i < variant->unrecorded->len; i++) {
        if (!g_hash_table_add(known, miss_key(variant->unrecorded->pdata[i])))
            continue;
        g_autofree char *name = unrecorded_name(variant->unrecorded->pdata[i]);
        return g_strdup_printf("%s got a 404, and did not in %s", name, base->name);
    }
    return NULL;
}

static char *find_shift(const Variant *base, const Variant *variant)
{
    double before = base->metrics[METRIC_CLS], after = variant->metrics[METRIC_CLS];
    return after - before > most_cls_growth ? g_strdup_printf("the CLS grew from %.3f to %.3f", before, after) : NULL;
}

json_t *guard_judge(const Trial *trial, const char *const *features)
{
    const Variant *base = trial->variants->pdata[0], *variant = trial->variants->pdata[trial->variants->len - 1];
    json_t *missing = json_array();
    json_t *guard = json_pack("{sb s[] so}", "passed", false, "failures", "missingFeatures", missing);
    put(guard, "allFeaturesReady", find_unready(variant, features, missing));
    put(guard, "heroRendered", find_other_page(variant));
    put(guard, "fcpObservedInAllRuns", find_unobserved(variant, METRIC_FCP, "FCP"));
    put(guard, "lcpObservedInAllRuns", find_unobserved(variant, METRIC_LCP, "LCP"));
    put(guard, "noNewErrors", find_new_error(base, variant));
    put(guard, "noNewMissingRequests", find_new_miss(base, variant));
    put(guard, "clsStable", find_shift(base, variant));
    json_object_set_new(guard, "passed", json_boolean(!guard_failure(guard)));
    return guard;
}

const char *guard_failure(const json_t *guard)
{
    return json_string_value(json_array_get(json_object_get(guard, "failures"), 0));
}
