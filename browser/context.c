#include "browser/context.h"

#include "base/url.h"

#include <string.h>

json_t *context_call(Context *context, const char *method, json_t *params, char **refusal, GError **error)
{
    json_object_set_new(params, "browserContextId", json_string(context->id));
    DevtoolsCommand command = {.method = method, .params = params, .refusal = refusal};
    return devtools_call(context->devtools, command, error);
}

static bool has_cookie(const json_t *jar, const char *name)
{
    const json_t *cookies = json_object_get(jar, "cookies");
    for (size_t i = 0; i < json_array_size(cookies); i++)
        if (message_says(json_array_get(cookies, i), "name", name))
            return true;
    return false;
}

/* No message here repeats the text, which may be all secret. */
static bool set_cookie(Context *context, const char *text, const char *url, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    if (g_strv_length(parts) != 2 || !*g_strstrip(parts[0]) || strchr(text, ';') || !g_utf8_validate(text, -1, NULL))
        return error_set(error, "a --cookie is not NAME=VALUE; give each cookie its own --cookie, with no attributes");
    g_autofree char *origin = url_origin(url);
    json_t *params = json_pack("{s[{ss ss so ss}]}", "cookies", "name", parts[0], "value", g_strstrip(parts[1]), "url",
                               json_from_text(origin), "path", "/");
    g_autofree char *refusal = NULL;
    g_autoptr(json_t) set = context_call(context, "Storage.setCookies", params, &refusal, error);
    if (!set && !refusal)
        return false;
    /* Chrome drops some cookies without a word. */
    g_autoptr(json_t) jar = context_call(context, "Storage.getCookies", json_object(), NULL, error);
    if (jar && (refusal || !has_cookie(jar, parts[0])))
        return error_set(error,
                         "Chrome refuses the cookie \"%.40s\"; keep it under 4 kB and free of control characters, "
                         "and use https for a __Secure- or __Host- name",
                         parts[0]);
    return jar != NULL;
}

Context *context_open(Browser *browser, const LoadOptions *options, GError **error)
{
    g_autoptr(GUri) uri = options->url ? url_parse(options->url) : NULL;
    if (options->url && !uri) {
        error_set(error, "\"%s\" is not an http or https URL; write it in full, as https://example.com/", options->url);
        return NULL;
    }
    if (!browser_revive(browser, error))
        return NULL;
    DevtoolsCommand create = {.method = "Target.createBrowserContext"};
    g_autoptr(json_t) created = devtools_call(browser->devtools, create, error);
    if (!created)
        return NULL;
    g_autoptr(Context) context = g_new(Context, 1);
    *context = (Context){browser, browser->devtools, g_strdup(message_text(created, "browserContextId"))};
    g_autoptr(json_t) denied =
        context_call(context, "Browser.setDownloadBehavior", json_pack("{ss}", "behavior", "deny"), NULL, error);
    if (!denied)
        return NULL;
    for (const char *const *cookie = options->cookies; cookie && *cookie; cookie++)
        if (!set_cookie(context, *cookie, options->url, error))
            return NULL;
    return g_steal_pointer(&context);
}

void context_close(Context *context)
{
    g_autoptr(json_t) closed = context_call(context, "Target.disposeBrowserContext", json_object(), NULL, NULL);
    /* A page that lives on would disturb the next load. */
    if (!closed)
        devtools_abandon(context->devtools);
    g_free(context->id);
    g_free(context);
}
