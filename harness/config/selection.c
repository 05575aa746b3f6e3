#include "harness/config/selection.h"

#include "browser/cookies.h"

#include <string.h>

static bool selects_by(const ConfigVariant *variant, const char *name)
{
    for (guint i = 0; i < variant->cookies->cookies->len; i++)
        if (g_str_equal(((const Cookie *)variant->cookies->cookies->pdata[i])->name, name))
            return true;
    return false;
}

/* A saved login may hold the cookie that selects a variant, with whatever value it had then. */
SiteState *selection_state(const ConfigVariant *variant, const SiteState *login)
{
    SiteState *state = site_state_new();
    for (guint i = 0; login && i < login->cookies->len; i++)
        if (!selects_by(variant, ((const Cookie *)login->cookies->pdata[i])->name))
            site_state_add_cookie(state, login->cookies->pdata[i]);
    for (guint i = 0; login && i < login->items->len; i++)
        site_state_add_item(state, login->items->pdata[i]);
    for (guint i = 0; i < variant->cookies->cookies->len; i++)
        site_state_add_cookie(state, variant->cookies->cookies->pdata[i]);
    return state;
}

char **selection_cookies(const ConfigVariant *variant, const char *const *given)
{
    g_autoptr(GStrvBuilder) cookies = g_strv_builder_new();
    for (; given && *given; given++) {
        g_autofree char *name = g_strndup(*given, strcspn(*given, "="));
        if (!selects_by(variant, g_strstrip(name)))
            g_strv_builder_add(cookies, *given);
    }
    return g_strv_builder_end(cookies);
}

char **selection_block(const Config *config, const char *const *given)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)config->block);
    g_strv_builder_addv(builder, (const char **)given);
    return g_strv_builder_end(builder);
}

bool selection_check_url(const ConfigVariant *variant, const char *url, GError **error)
{
    g_autofree char *own = cookie_host(variant->url), *host = cookie_host(url);
    for (guint i = 0; i < variant->cookies->cookies->len; i++) {
        const Cookie *cookie = variant->cookies->cookies->pdata[i];
        if (cookie_domain_covers(cookie->domain, own) && !cookie_domain_covers(cookie->domain, host))
            return error_set(error,
                             "the cookie that selects %s is not sent to %s; drop --url, or give the cookie a domain "
                             "that covers that host",
                             variant->name, host);
    }
    return true;
}
