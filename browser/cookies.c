#include "browser/cookies.h"

#include "base/url.h"

#include <string.h>

static const char *partition_of(const json_t *cookie)
{
    return json_text_at(json_object_get(cookie, "partitionKey"), "topLevelSite");
}

bool cookie_domain_covers(const char *domain, const char *host)
{
    return *domain == '.' ? g_str_equal(domain + 1, host) || g_str_has_suffix(host, domain) : g_str_equal(domain, host);
}

bool cookie_partition_covers(const char *site, const char *host)
{
    g_autofree char *top = url_host(site);
    g_autofree char *domain = g_strconcat(".", top, NULL);
    return top && cookie_domain_covers(domain, host);
}

json_t *cookie_to_json(const Cookie *cookie)
{
    g_autofree char *domain = g_ascii_strdown(cookie->domain, -1);
    json_t *json = json_pack("{so so so so sb sb}", "name", json_from_text(cookie->name), "value",
                             json_from_text(cookie->value), "domain", json_from_text(domain), "path",
                             json_from_text(cookie->path && *cookie->path ? cookie->path : "/"), "secure",
                             cookie->secure, "httpOnly", cookie->http_only);
    if (cookie->same_site)
        json_object_set_new(json, "sameSite", json_from_text(cookie->same_site));
    if (cookie->partition_key)
        json_object_set_new(json, "partitionKey",
                            json_pack("{so sb}", "topLevelSite", json_from_text(cookie->partition_key),
                                      "hasCrossSiteAncestor",
                                      !cookie_partition_covers(cookie->partition_key, domain + (*domain == '.'))));
    return json;
}

void cookie_add_to_state(SiteState *state, const json_t *cookie)
{
    site_state_add_cookie(state, &(Cookie){.name = (char *)message_text(cookie, "name"),
                                           .value = (char *)message_text(cookie, "value"),
                                           .domain = (char *)message_text(cookie, "domain"),
                                           .path = (char *)message_text(cookie, "path"),
                                           .same_site = (char *)json_text_at(cookie, "sameSite"),
                                           .partition_key = (char *)partition_of(cookie),
                                           .secure = message_flag(cookie, "secure"),
                                           .http_only = message_flag(cookie, "httpOnly")});
}

char *cookie_identity(const json_t *cookie)
{
    bool nested = message_flag(json_object_get(cookie, "partitionKey"), "hasCrossSiteAncestor");
    return g_strjoin("\n", message_text(cookie, "name"), message_text(cookie, "domain"), message_text(cookie, "path"),
                     nested ? "nested" : "", partition_of(cookie), NULL);
}

static void put(json_t *by_identity, json_t *cookie)
{
    g_autofree char *identity = cookie_identity(cookie);
    json_object_set_new(by_identity, identity, cookie);
}

json_t *cookies_by_identity(const json_t *cookies)
{
    json_t *by_identity = json_object();
    for (size_t i = 0; i < json_array_size(cookies); i++)
        if (!message_flag(json_array_get(cookies, i), "partitionKeyOpaque"))
            put(by_identity, json_incref(json_array_get(cookies, i)));
    return by_identity;
}

static bool is_secure(const char *url)
{
    return g_strcmp0(g_uri_peek_scheme(url), "https") == 0;
}

static bool is_sent_to(const json_t *cookie, const char *host)
{
    return cookie_domain_covers(message_text(cookie, "domain"), host) &&
           (!partition_of(cookie) || cookie_partition_covers(partition_of(cookie), host));
}

/* Adds, with the given value, those of `present` with its name that the host of `url` gets. Returns whether one of them
 * goes with every request to that origin. */
static bool put_namesakes(json_t *cookies, const Cookie *given, const char *url, json_t *present)
{
    g_autofree char *host = cookie_host(url);
    bool reaches_all = false;
    for (void *at = json_object_iter(present); at; at = json_object_iter_next(present, at)) {
        json_t *cookie = json_object_iter_value(at);
        if (!message_says(cookie, "name", given->name) || !is_sent_to(cookie, host))
            continue;
        json_t *changed = json_copy(cookie);
        json_object_set_new(changed, "value", json_from_text(given->value));
        put(cookies, changed);
        reaches_all |= message_says(cookie, "path", "/") && (is_secure(url) || !message_flag(cookie, "secure"));
    }
    return reaches_all;
}

/* No message here repeats the text, which may be all secret. */
json_t *cookies_for_option(const char *text, const char *url, json_t *present, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    if (g_strv_length(parts) != 2 || !*g_strstrip(parts[0]) || strchr(text, ';') || !g_utf8_validate(text, -1, NULL)) {
        error_set(error, "a --cookie is not NAME=VALUE; give each cookie its own --cookie, with no attributes");
        return NULL;
    }
    g_autofree char *host = cookie_host(url);
    Cookie given = {.name = parts[0], .value = g_strstrip(parts[1]), .domain = host, .secure = is_secure(url)};
    json_t *cookies = json_object();
    if (!put_namesakes(cookies, &given, url, present))
        put(cookies, cookie_to_json(&given));
    return cookies;
}

json_t *cookies_for_state(const SiteState *state, const char *url, json_t *present)
{
    g_autofree char *host = url ? cookie_host(url) : g_strdup("");
    g_autoptr(json_t) own = json_object();
    json_t *cookies = json_object();
    for (guint i = 0; i < state->cookies->len; i++) {
        const Cookie *given = state->cookies->pdata[i];
        g_autoptr(json_t) cookie = cookie_to_json(given);
        g_autofree char *identity = cookie_identity(cookie);
        bool is_covered = url && is_sent_to(cookie, host) && put_namesakes(cookies, given, url, present);
        if (!is_covered || *given->domain == '.' || json_object_get(present, identity))
            json_object_set(own, identity, cookie);
    }
    json_object_update(cookies, own);
    return cookies;
}

json_t *cookies_created(json_t *before, json_t *after, const char *host)
{
    json_t *created = json_object();
    for (void *at = json_object_iter(before); at; at = json_object_iter_next(before, at))
        if (is_sent_to(json_object_iter_value(at), host) && !json_object_get(after, json_object_iter_key(at)))
            return created;
    for (void *at = json_object_iter(after); at; at = json_object_iter_next(after, at))
        if (is_sent_to(json_object_iter_value(at), host) && !json_object_get(before, json_object_iter_key(at)))
            json_object_set_new(created, json_object_iter_key(at), json_null());
    return created;
}

char *cookie_host(const char *url)
{
    g_autofree char *written = url_host(url);
    g_autofree char *host = written ? g_hostname_to_ascii(written) : NULL;
    return host && strchr(host, ':') ? g_strconcat("[", host, "]", NULL) : g_strdup(host ? host : "");
}
