#include "base/url.h"
#include "browser/netlog.h"
#include "browser/tab.h"

#include <string.h>

/* With an icon of its own, so that Chrome asks the site for none. */
static const char document[] = "<!doctype html><link rel=icon href=\"data:,\">";

static void on_event(void *data, const DevtoolsEvent *event)
{
    Tab *tab = *(Tab **)data;
    if (!tab_owns(tab, event) || !devtools_event_is(event, "Fetch.requestPaused"))
        return;
    g_autofree char *body = g_base64_encode((const guchar *)document, strlen(document));
    devtools_post(tab->devtools, event->session, "Fetch.fulfillRequest",
                  json_pack("{ss si s[{ss ss}] ss}", "requestId", message_text(event->params, "requestId"),
                            "responseCode", 200, "responseHeaders", "name", "content-type", "value", "text/html",
                            "body", body));
}

/* A document that came from no address counts as public, and may not fetch from a private one without leave. A Chrome
 * that does not know these permissions does not ask for them either. */
static bool allow_local_network(Context *context, const char *origin, GError **error)
{
    json_t *params =
        json_pack("{s[ss] so}", "permissions", "loopbackNetwork", "localNetwork", "origin", json_from_text(origin));
    g_autofree char *refusal = NULL;
    g_autoptr(json_t) granted = context_call(context, "Browser.grantPermissions", params, &refusal, error);
    return granted || refusal;
}

static bool open_stand_in(Tab *tab, GError **error)
{
    g_autofree char *origin = url_origin(tab->options->url);
    devtools_listen(tab->devtools, on_event, &tab);
    bool opened = allow_local_network(tab->context, origin, error) &&
                  tab_run(tab, "Fetch.enable", json_pack("{s[{ss}]}", "patterns", "resourceType", "Document"), error) &&
                  tab_navigate(tab, origin, error) && tab_run(tab, "Fetch.disable", NULL, error);
    devtools_unlisten(tab->devtools, &tab);
    return opened;
}

WireLog *load_script(Browser *browser, const LoadOptions *options, const char *function, const json_t *argument,
                     GError **error)
{
    g_autoptr(Context) context = context_open(browser, options, error);
    g_autoptr(Tab) tab = context ? tab_open(context, options, error) : NULL;
    if (!tab || !open_stand_in(tab, error))
        return NULL;
    g_autoptr(Netlog) netlog = netlog_start(context->devtools, error);
    if (!netlog || !browser_await_quiet(browser, error))
        return NULL;
    g_autoptr(json_t) value = tab_evaluate(tab, function, argument, error);
    return value ? netlog_finish(netlog, error) : NULL;
}
