#include "archives/request.h"

#include "archives/request_body.h"
#include "base/url.h"

#include <stdlib.h>
#include <string.h>

/* Parsing JSON takes many times its size; a larger request body is compared by its bytes alone. */
enum { MAX_NORMALISED_BYTES = 8 * 1000 * 1000 };

static char *endpoint_of(const char *location)
{
    g_autoptr(GUri) uri = url_parse(location);
    if (!uri)
        return g_strdup(location);
    const char *path = g_uri_get_path(uri);
    return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri), g_uri_get_port(uri),
                      *path ? path : "/", NULL, NULL);
}

RequestParts *request_parts_new(const Archive *archive, const char *url)
{
    RequestParts *parts = g_new(RequestParts, 1);
    char *rest = parts->query = request_scrub_url(archive, url);
    parts->endpoint = endpoint_of(strsep(&rest, "?"));
    parts->params = g_array_new(FALSE, FALSE, sizeof(QueryParam));
    while (rest) {
        char *value = strsep(&rest, "&");
        if (!*value)
            continue;
        const char *name = strsep(&value, "=");
        QueryParam param = value ? (QueryParam){name, value} : (QueryParam){"", name};
        g_array_append_val(parts->params, param);
    }
    return parts;
}

void request_parts_free(RequestParts *parts)
{
    if (!parts)
        return;
    g_free(parts->endpoint);
    g_array_unref(parts->params);
    g_free(parts->query);
    g_free(parts);
}

static int compare_params(const void *left, const void *right)
{
    const QueryParam *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->value, b->value);
}

bool request_param_is_volatile(const Archive *archive, const char *endpoint, const QueryParam *param)
{
    if (!archive_param_is_volatile(archive, endpoint, param->name))
        return false;
    g_autofree char *exception = g_strconcat(param->name, "=", param->value, NULL);
    return !archive_param_is_volatile(archive, endpoint, exception) ||
           g_ptr_array_find_with_equal_func(archive->ignored_params, param->name, g_str_equal, NULL);
}

bool request_param_is_json(const QueryParam *param)
{
    const char *value = param->value;
    return *value == '{' || *value == '[' || !g_ascii_strncasecmp(value, "%7B", 3) ||
           !g_ascii_strncasecmp(value, "%5B", 3);
}

GArray *request_parts_fields(const Archive *archive, const RequestParts *parts)
{
    g_autoptr(GString) form = g_string_new(NULL);
    bool has_json = false;
    for (guint i = 0; i < parts->params->len; i++) {
        const QueryParam *param = &g_array_index(parts->params, QueryParam, i);
        if (request_param_is_volatile(archive, parts->endpoint, param))
            continue;
        has_json |= request_param_is_json(param);
        g_string_append(g_string_append_c(g_string_append(g_string_append_c(form, '&'), param->name), '='),
                        param->value);
    }
    GArray *fields = request_form_fields(has_json ? form->str : "");
    /* The credentials of a scrubbed URL are gone already, and no answer is rewritten for an id in it. */
    for (guint i = 0; i < fields->len; i++)
        if (g_array_index(fields, BodyField, i).role != BODY_OPERATION)
            g_array_index(fields, BodyField, i).role = BODY_DATA;
    return fields;
}

char *request_parts_key(const Archive *archive, const char *method, const RequestParts *parts)
{
    g_autoptr(GArray) sorted = g_array_copy(parts->params);
    g_array_sort(sorted, compare_params);
    g_autoptr(GArray) fields =
        request_parts_fields(archive, &(RequestParts){.endpoint = parts->endpoint, .params = sorted});
    GString *key = g_string_append(g_string_append_c(g_string_new(method), ' '), parts->endpoint);
    char separator = '?';
    for (guint i = 0; i < sorted->len; i++) {
        const QueryParam *param = &g_array_index(sorted, QueryParam, i);
        if (request_param_is_volatile(archive, parts->endpoint, param) || (fields->len && request_param_is_json(param)))
            continue;
        g_string_append_printf(key, "%c%s%s%s", separator, param->name, *param->name ? "=" : "", param->value);
        separator = '&';
    }
    if (fields->len) {
        g_autoptr(GPtrArray) hashed = request_body_hash_each(archive, fields);
        g_autofree char *digest = hashed_fields_key(archive, parts->endpoint, hashed);
        g_string_append(g_string_append_c(key, '#'), digest);
    }
    return g_string_free(key, FALSE);
}

char *request_key(const Archive *archive, const char *method, const char *url)
{
    g_autoptr(RequestParts) parts = request_parts_new(archive, url);
    return request_parts_key(archive, method, parts);
}

char *request_hash_body(const Archive *archive, GBytes *body)
{
    size_t size;
    const guchar *data = g_bytes_get_data(body, &size);
    return g_compute_hmac_for_data(G_CHECKSUM_SHA256, (const guchar *)archive->salt, strlen(archive->salt),
                                   size ? data : (const guchar *)"", size);
}

static GBytes *normal_json(const char *data, size_t size)
{
    g_autoptr(json_t) json = json_loadb(data, size, JSON_ALLOW_NUL, NULL);
    char *text = json ? json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS) : NULL;
    return text ? g_bytes_new_take(text, strlen(text)) : NULL;
}

static int compare_pieces(const void *left, const void *right)
{
    return g_bytes_compare(*(GBytes *const *)left, *(GBytes *const *)right);
}

/* The pieces between the separators, sorted, each after its length. */
static GBytes *normal_pieces(const char *data, size_t size, const char *separator, size_t separator_size)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (const char *at = data, *end = data + size; at < end;) {
        const char *next = memmem(at, (size_t)(end - at), separator, separator_size);
        if (next != at)
            g_ptr_array_add(pieces, g_bytes_new_static(at, (size_t)((next ? next : end) - at)));
        at = next ? next + separator_size : end;
    }
    g_ptr_array_sort(pieces, compare_pieces);
    GString *normal = g_string_sized_new(size);
    for (guint i = 0; i < pieces->len; i++) {
        size_t length;
        const char *piece = g_bytes_get_data(pieces->pdata[i], &length);
        g_string_append_printf(normal, "%zu:", length);
        g_string_append_len(normal, piece, (gssize)length);
    }
    return g_string_free_to_bytes(normal);
}

static bool has_type(const char *content_type, const char *prefix)
{
    return content_type && g_ascii_strncasecmp(content_type, prefix, strlen(prefix)) == 0;
}

/* NULL if the body has no form that we know. JSON is tried under any type, as pages send it as text to avoid a
 * preflight. */
static GBytes *normal_body(const char *content_type, GBytes *body)
{
    size_t size;
    const char *data = g_bytes_get_data(body, &size);
    if (size == 0)
        return NULL;
    if (has_type(content_type, "multipart/")) {
        const char *boundary_end = memchr(data, '\r', size);
        return boundary_end && boundary_end > data + 2 ? normal_pieces(data, size, data, (size_t)(boundary_end - data))
                                                       : NULL;
    }
    if (size > MAX_NORMALISED_BYTES)
        return NULL;
    GBytes *json = normal_json(data, size);
    return !json && has_type(content_type, "application/x-www-form-urlencoded") ? normal_pieces(data, size, "&", 1)
                                                                                : json;
}

char *request_hash_normal_body(const Archive *archive, const char *content_type, GBytes *body)
{
    g_autoptr(GBytes) normal = normal_body(content_type, body);
    return request_hash_body(archive, normal ? normal : body);
}
