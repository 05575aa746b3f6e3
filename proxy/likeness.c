#include "proxy/likeness.h"

#include "archives/request_body.h"

#include <string.h>

/* For texts that read NAME=VALUE. */
static int compare_names(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    size_t a_bytes = strcspn(a, "="), b_bytes = strcspn(b, "=");
    return a_bytes == b_bytes ? memcmp(a, b, a_bytes) : a_bytes < b_bytes ? -1 : 1;
}

/* The first value of each name is left out, as the others imply it. GLib's sort is stable. */
static void append_repeats(GString *order, GPtrArray *pairs)
{
    g_ptr_array_sort(pairs, compare_names);
    for (guint i = 1; i < pairs->len; i++)
        if (compare_names(&pairs->pdata[i - 1], &pairs->pdata[i]) == 0)
            g_string_append(g_string_append_c(order, '&'), pairs->pdata[i]);
}

char *likeness_order(const Archive *archive, const RequestParts *parts, const GPtrArray *hashed)
{
    g_autoptr(GPtrArray) params = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < parts->params->len; i++) {
        const QueryParam *param = &g_array_index(parts->params, QueryParam, i);
        if (!request_param_is_volatile(archive, parts->endpoint, param))
            g_ptr_array_add(params, g_strconcat(param->name, "=", param->value, NULL));
    }
    g_autoptr(GPtrArray) fields = hashed_fields_steady(archive, parts->endpoint, hashed);
    g_autoptr(GString) order = g_string_new(NULL);
    append_repeats(order, params);
    append_repeats(order, fields);
    return order->len ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, order->str, -1) : NULL;
}

/* From 2001 to 2096, in seconds, milliseconds or microseconds. */
static const GRegex *times(void)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(&pattern, g_regex_new("(?:(?<![\\d.])|(?<=%22))[1-3]\\d{9}(?:\\d{3}){0,2}(?:\\.\\d+)?(?!\\d)",
                                                G_REGEX_RAW, 0, NULL));
    return pattern;
}

RequestParts *likeness_without_times(const RequestParts *parts)
{
    RequestParts *copy = g_new(RequestParts, 1);
    *copy = (RequestParts){.endpoint = g_strdup(parts->endpoint), .params = g_array_copy(parts->params)};
    GString *values = g_string_new(NULL);
    for (guint i = 0; i < copy->params->len; i++) {
        const char *value = g_array_index(copy->params, QueryParam, i).value;
        g_autofree char *timeless = g_regex_replace_literal(times(), value, -1, 0, "0", 0, NULL);
        g_string_append_c(g_string_append(values, timeless ? timeless : value), '\0');
    }
    const char *value = copy->query = g_string_free(values, FALSE);
    for (guint i = 0; i < copy->params->len; i++, value += strlen(value) + 1)
        g_array_index(copy->params, QueryParam, i).value = value;
    return copy;
}

bool likeness_has_loose_time(const Archive *archive, const char *endpoint, const GArray *fields,
                             const GPtrArray *hashed)
{
    g_autoptr(GPtrArray) steady = hashed_fields_steady(archive, endpoint, hashed);
    for (guint i = 0, next = 0; i < hashed->len; i++)
        if (next < steady->len && steady->pdata[next] == hashed->pdata[i])
            next++;
        else if (g_regex_match(times(), g_array_index(fields, BodyField, i).value, G_REGEX_MATCH_ANCHORED, NULL))
            return true;
    return false;
}
