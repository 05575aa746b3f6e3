#include "browser/site.h"

#include "browser/stand_in.h"

#include <string.h>

extern const char browser_site_js[];

static json_t *ask_site(Browser *browser, const LoadOptions *options, GError **error)
{
    LoadOptions bare = {.url = options->url, .timeout_ms = options->timeout_ms};
    g_autoptr(Context) context = context_open(browser, &bare, error);
    g_autoptr(Tab) tab = context ? tab_open(context, &bare, error) : NULL;
    return tab && stand_in_open(tab, bare.url, error) ? tab_evaluate(tab, browser_site_js, NULL, error) : NULL;
}

SiteState *site_widen_cookies(Browser *browser, const LoadOptions *options, GError **error)
{
    g_autoptr(SiteState) state = site_state_new();
    for (guint i = 0; options->state && i < options->state->cookies->len; i++)
        site_state_add_cookie(state, options->state->cookies->pdata[i]);
    for (guint i = 0; options->state && i < options->state->items->len; i++)
        site_state_add_item(state, options->state->items->pdata[i]);
    g_autoptr(json_t) site = options->cookies && *options->cookies ? ask_site(browser, options, error) : json_null();
    if (!site)
        return NULL;
    for (const char *const *text = options->cookies; json_is_string(site) && text && *text; text++) {
        g_auto(GStrv) parts = g_strsplit(*text, "=", 2);
        g_autofree char *domain = g_strconcat(".", json_string_value(site), NULL);
        if (g_strv_length(parts) == 2 && g_ascii_strncasecmp(g_strstrip(parts[0]), "__Host-", strlen("__Host-")) != 0)
            site_state_add_cookie(state, &(Cookie){parts[0], g_strstrip(parts[1]), domain, "/",
                                                   .secure = g_strcmp0(g_uri_peek_scheme(options->url), "https") == 0});
    }
    return g_steal_pointer(&state);
}
