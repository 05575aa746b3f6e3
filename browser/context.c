#include "browser/context.h"

#include "base/log.h"
#include "base/url.h"
#include "browser/intercept.h"
#include "browser/jar.h"
#include "browser/storage.h"

json_t *context_call(Context *context, const char *method, json_t *params, char **refusal, GError **error)
{
    if (context->id)
        json_object_set_new(params, "browserContextId", json_string(context->id));
    DevtoolsCommand command = {.method = method, .params = params, .refusal = refusal};
    return devtools_call(context->devtools, command, error);
}

static bool create(Context *context, GError **error)
{
    g_autoptr(json_t) created = context_call(context, "Target.createBrowserContext", NULL, NULL, error);
    if (!created)
        return false;
    context->id = g_strdup(message_text(created, "browserContextId"));
    g_autoptr(json_t) denied =
        context_call(context, "Browser.setDownloadBehavior", json_pack("{ss}", "behavior", "deny"), NULL, error);
    return denied != NULL;
}

Context *context_open(Browser *browser, const LoadOptions *options, GError **error)
{
    g_autoptr(GUri) uri = options->url ? url_parse(options->url) : NULL;
    if (options->url && !uri) {
        error_set(error, "\"%s\" is not an http or https URL; write it in full, as https://example.com/", options->url);
        return NULL;
    }
    if (!intercept_check_headers(options->headers, error) || !browser_revive(browser, error))
        return NULL;
    g_autoptr(Context) context = g_new(Context, 1);
    *context = (Context){.browser = browser,
                         .devtools = browser->devtools,
                         .replaced_cookies = json_object(),
                         .replaced_items = json_object()};
    if ((!browser_is_attached(browser) && !create(context, error)) || !jar_fill(context, options, error) ||
        !storage_fill(context, options->state, error))
        return NULL;
    return g_steal_pointer(&context);
}

static void dispose(Context *context)
{
    g_autoptr(json_t) closed = context_call(context, "Target.disposeBrowserContext", json_object(), NULL, NULL);
    /* A page that lives on would disturb the next load. */
    if (!closed)
        devtools_abandon(context->devtools);
}

static bool restore(Context *context, GError **error)
{
    devtools_insist(context->devtools);
    bool restored = jar_restore(context, error) && storage_restore(context, error);
    if (context->has_permissions)
        devtools_run(context->devtools, NULL, "Browser.resetPermissions", NULL, NULL);
    devtools_relent(context->devtools);
    return restored;
}

/* A connection that was lost is worth one more, as the Chrome may still be there. */
static void leave_profile(Context *context)
{
    g_autoptr(GError) cause = NULL;
    if (restore(context, &cause))
        return;
    if (browser_revive(context->browser, NULL)) {
        context->devtools = context->browser->devtools;
        if (restore(context, NULL))
            return;
    }
    log_line("the cookies and localStorage that were set in your Chrome could not be put back (%s); clear the site's "
             "data there, and log in again",
             cause->message);
}

void context_close(Context *context)
{
    if (browser_is_attached(context->browser))
        leave_profile(context);
    else if (context->id)
        dispose(context);
    json_decref(context->replaced_cookies);
    json_decref(context->replaced_items);
    g_free(context->id);
    g_free(context);
}
