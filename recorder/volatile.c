#include "recorder/volatile.h"

#include "archives/request.h"

#include <string.h>

static GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

/* From "endpoint?name" to the set of its values. */
static GHashTable *gather_values(const Archive *archive, const Load *load)
{
    GHashTable *params = table_new((GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        g_autoptr(RequestParts) parts =
            capture_reaches_server(request) ? request_parts_new(archive, request->url) : NULL;
        for (guint k = 0; parts && k < parts->params->len; k++) {
            const QueryParam *param = &g_array_index(parts->params, QueryParam, k);
            g_autofree char *key = g_strconcat(parts->endpoint, "?", param->name, NULL);
            GHashTable *values = g_hash_table_lookup(params, key);
            if (!values)
                g_hash_table_insert(params, g_steal_pointer(&key), values = table_new(NULL));
            g_hash_table_add(values, g_strdup(param->value));
        }
    }
    return params;
}

static bool gave_way(GHashTable *before, GHashTable *after)
{
    guint kept = 0;
    GHashTableIter values;
    g_hash_table_iter_init(&values, after);
    for (void *value; g_hash_table_iter_next(&values, &value, NULL);)
        kept += g_hash_table_contains(before, value) ? 1 : 0;
    return 2 * kept <= MIN(g_hash_table_size(before), g_hash_table_size(after));
}

void volatile_learn(Archive *archive, const GPtrArray *loads)
{
    /* Each parameter's values in the latest load that had it. */
    g_autoptr(GHashTable) latest = table_new((GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < loads->len; i++) {
        g_autoptr(GHashTable) params = gather_values(archive, loads->pdata[i]);
        GHashTableIter each;
        g_hash_table_iter_init(&each, params);
        for (void *key, *values; g_hash_table_iter_next(&each, &key, &values);) {
            GHashTable *before = g_hash_table_lookup(latest, key);
            if (before && gave_way(before, values)) {
                g_autofree char *endpoint = g_strndup(key, strcspn(key, "?"));
                archive_add_volatile_param(archive, endpoint, (const char *)key + strlen(endpoint) + 1);
            }
            g_hash_table_insert(latest, g_strdup(key), g_hash_table_ref(values));
        }
    }
}
