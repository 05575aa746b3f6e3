#include "browser/stand_in.h"

#include "base/url.h"
#include "browser/intercept.h"
#include "browser/netlog.h"
#include "browser/wire_filter.h"

/* `detour` is INTERCEPT_DETOUR, or "" to have Chrome connect to the origin meanwhile. */
static bool open_by(Tab *tab, const char *detour, const char *url, GError **error)
{
    g_autofree char *origin = url_origin(url);
    g_autofree char *start = g_strconcat(detour, origin, NULL);
    /* The user's profile may have a service worker that would answer in our place. */
    bool opened = tab_run(tab, "Network.enable", NULL, error) &&
                  tab_run(tab, "Network.setBypassServiceWorker", json_pack("{sb}", "bypass", true), error) &&
                  intercept_stand_in(tab, true, error) && tab_navigate(tab, start, error);
    return opened && tab_run(tab, "Network.disable", NULL, error);
}

bool stand_in_open(Tab *tab, const char *url, GError **error)
{
    return open_by(tab, INTERCEPT_DETOUR, url, error);
}

/* A document that came from no address counts as public, and may not fetch from a private one without leave. A Chrome
 * that does not know these permissions does not ask for them either. */
bool stand_in_allow_local_network(Context *context, const char *url, GError **error)
{
    g_autofree char *origin = url_origin(url);
    json_t *params =
        json_pack("{s[ss] so}", "permissions", "loopbackNetwork", "localNetwork", "origin", json_from_text(origin));
    g_autofree char *refusal = NULL;
    context->has_permissions = true;
    g_autoptr(json_t) granted = context_call(context, "Browser.grantPermissions", params, &refusal, error);
    return granted || refusal;
}

WireLog *load_script(Browser *browser, const LoadOptions *options, const char *function, const json_t *argument,
                     GError **error)
{
    LoadOptions heeded = {.url = options->url,
                          .cookies = options->cookies,
                          .state = options->state,
                          .headers = options->headers,
                          .timeout_ms = options->timeout_ms};
    g_autoptr(Context) context = context_open(browser, &heeded, error);
    g_autoptr(Netlog) netlog = NULL;
    g_autoptr(Tab) tab = context ? tab_open(context, &heeded, error) : NULL;
    if (!tab || !stand_in_allow_local_network(context, options->url, error) || !open_by(tab, "", options->url, error) ||
        !intercept_stand_in(tab, false, error))
        return NULL;
    netlog = netlog_start(context->devtools, error);
    if (!netlog || !browser_await_quiet(browser, error))
        return NULL;
    g_autoptr(json_t) value = tab_evaluate(tab, function, argument, error);
    WireLog *log = value ? netlog_finish(netlog, error) : NULL;
    if (log && browser_is_attached(browser))
        wire_filter_by_origin(log, options->url);
    return log;
}
