#include "proxy/callback.h"

#include "proxy/matcher.h"

#include <string.h>

/* A volatile parameter under any name may be a callback, but not one as short as "en" or "dark". */
enum { MAX_NAME_BYTES = 200, LEAST_UNNAMED_BYTES = 6 };

/* The parameter's value if it is a path to a function and nothing more; else NULL. */
static char *function_path(const QueryParam *param)
{
    static GRegex *paths;
    if (g_once_init_enter(&paths))
        g_once_init_leave(
            &paths, g_regex_new("^[A-Za-z_$][\\w$]*(?:\\.[A-Za-z_$][\\w$]*|\\[\\d+\\])*\\z", G_REGEX_RAW, 0, NULL));
    g_autofree char *name = g_uri_unescape_string(param->value, NULL);
    bool is_path =
        name && g_str_is_ascii(name) && strlen(name) <= MAX_NAME_BYTES && g_regex_match(paths, name, 0, NULL);
    return is_path ? g_steal_pointer(&name) : NULL;
}

static bool is_callback(const QueryParam *param, bool is_script)
{
    g_autofree char *name = g_ascii_strdown(param->name, -1);
    bool is_named = g_str_has_suffix(name, "callback") || strstr(name, "jsonp") ||
                    (is_script && (g_str_equal(name, "cb") || g_str_equal(name, "onload")));
    g_autofree char *path = is_named ? function_path(param) : NULL;
    return path;
}

bool callback_entry_is_script(const Entry *entry)
{
    return g_strcmp0(entry->type, "Script") == 0;
}

char *callback_free_key(const Archive *archive, const char *method, const RequestParts *parts, bool is_script)
{
    g_autoptr(GArray) params = g_array_copy(parts->params);
    bool found = false;
    for (guint i = 0; i < params->len; i++) {
        QueryParam *param = &g_array_index(params, QueryParam, i);
        if (is_callback(param, is_script)) {
            param->value = "<callback>";
            found = true;
        }
    }
    return found ? request_parts_key(archive, method, &(RequestParts){.endpoint = parts->endpoint, .params = params})
                 : NULL;
}

/* One that is named as a callback, or else, for a script, a volatile one that reads as one. NULL if there is none. */
static const QueryParam *find_callback(const Archive *archive, const RequestParts *parts, bool is_script)
{
    const QueryParam *unnamed = NULL;
    for (guint i = 0; i < parts->params->len; i++) {
        const QueryParam *param = &g_array_index(parts->params, QueryParam, i);
        if (is_callback(param, is_script))
            return param;
        bool may_be = is_script && !unnamed && archive_param_is_volatile(archive, parts->endpoint, param->name);
        g_autofree char *path = may_be ? function_path(param) : NULL;
        if (path && strlen(path) >= LEAST_UNNAMED_BYTES)
            unnamed = param;
    }
    return unnamed;
}

static char *asked_function(const Archive *archive, const SiteRequest *request, const char *param_name)
{
    g_autoptr(RequestParts) parts = request_parts_new(archive, request->path);
    for (guint i = 0; i < parts->params->len; i++)
        if (g_str_equal(g_array_index(parts->params, QueryParam, i).name, param_name))
            return function_path(&g_array_index(parts->params, QueryParam, i));
    return NULL;
}

bool matcher_callback(const Archive *archive, const Entry *entry, const SiteRequest *request, char **recorded,
                      char **asked)
{
    if (!strchr(request->path, '?') || !strchr(entry->url, '?'))
        return false;
    g_autoptr(RequestParts) parts = request_parts_new(archive, entry->url);
    const QueryParam *param = find_callback(archive, parts, callback_entry_is_script(entry));
    g_autofree char *was = param ? function_path(param) : NULL;
    g_autofree char *now = was ? asked_function(archive, request, param->name) : NULL;
    if (!now || g_str_equal(was, now))
        return false;
    *recorded = g_steal_pointer(&was);
    *asked = g_steal_pointer(&now);
    return true;
}
