#include "harness/config/cookie.h"

#include "base/url.h"

#include <string.h>

static const StrictMember members[] = {
    {"name", STRICT_TEXT, true},
    {"value", STRICT_WORD, true},
    {"domain", STRICT_TEXT, false},
    {"path", STRICT_TEXT, false},
    {"url", STRICT_TEXT, false},
    {"expires", STRICT_NUMBER, false},
    {"httpOnly", STRICT_BOOL, false},
    {"secure", STRICT_BOOL, false},
    {"sameSite", STRICT_TEXT, false},
    {"partitionKey", STRICT_TEXT, false},
    /* Older versions of Playwright pass on sameParty from Chrome. Neither of these two is kept. */
    {"_crHasCrossSiteAncestor", STRICT_BOOL, false},
    {"sameParty", STRICT_BOOL, false},
    {0},
};

static bool holds_any(const char *text, const char *bytes)
{
    for (; *text; text++)
        if (g_ascii_iscntrl(*text) || strchr(bytes, *text))
            return true;
    return false;
}

static bool read_pair(const json_t *json, const Spot *spot, Cookie *cookie, GError **error)
{
    cookie->name = g_strstrip(g_strdup(json_text_at(json, "name")));
    cookie->value = g_strstrip(strict_word(json_object_get(json, "value")));
    if (holds_any(cookie->name, ";="))
        return strict_fail(SPOT_KEY(spot, "name"), error, "holds ';', '=' or a control character; give the name alone");
    if (holds_any(cookie->value, ";"))
        return strict_fail(SPOT_KEY(spot, "value"), error,
                           "holds ';' or a control character; give each cookie an item of its own");
    return strlen(cookie->name) + strlen(cookie->value) <= COOKIE_MAX_BYTES ||
           strict_fail(spot, error, "is past Chrome's limit of %d bytes; shorten it", COOKIE_MAX_BYTES);
}

static bool read_url(const char *url, const Spot *spot, Cookie *cookie, GError **error)
{
    g_autoptr(GUri) uri = url_parse(url);
    if (!uri)
        return strict_fail(spot, error, "is not an http or https URL; write it in full");
    const char *path = g_uri_get_path(uri), *slash = strrchr(path, '/');
    cookie->domain = g_strdup(g_uri_get_host(uri));
    cookie->secure = g_str_equal(g_uri_get_scheme(uri), "https");
    if (!cookie->path && slash)
        cookie->path = g_strndup(path, (size_t)(slash + 1 - path));
    return true;
}

static bool read_domain(const char *domain, const Spot *spot, Cookie *cookie, GError **error)
{
    bool has_port = *domain != '[' && strchr(domain, ':') && !g_hostname_is_ip_address(domain);
    const char *host = domain + (*domain == '.');
    g_autofree char *ascii = *host && !has_port && !holds_any(host, " /*;,") ? g_hostname_to_ascii(host) : NULL;
    if (!ascii)
        return strict_fail(spot, error,
                           "is not a host; write it without scheme or port, as example.com or .example.com");
    cookie->domain = g_strconcat(host == domain ? "" : ".", ascii, NULL);
    return true;
}

static bool read_scope(const json_t *json, const Spot *spot, const char *usual_host, Cookie *cookie, GError **error)
{
    g_autofree char *url = strict_trimmed(json, "url"), *domain = strict_trimmed(json, "domain");
    cookie->path = strict_trimmed(json, "path");
    if (cookie->path && (*cookie->path != '/' || holds_any(cookie->path, ";")))
        return strict_fail(SPOT_KEY(spot, "path"), error, "is not a path; start it with /");
    if (url && domain)
        return strict_fail(spot, error, "has both a url and a domain; keep one");
    if (url)
        return read_url(url, SPOT_KEY(spot, "url"), cookie, error);
    if (domain)
        return read_domain(domain, SPOT_KEY(spot, "domain"), cookie, error);
    cookie->domain = g_strdup(usual_host);
    return usual_host || strict_fail(SPOT_KEY(spot, "domain"), error, "is missing; name the cookie's host");
}

static bool read_attributes(const json_t *json, const Spot *spot, Cookie *cookie, GError **error)
{
    static const char *const policies[] = {"Strict", "Lax", "None"};
    g_autofree char *same_site = strict_trimmed(json, "sameSite");
    for (size_t i = 0; same_site && i < G_N_ELEMENTS(policies); i++)
        if (g_ascii_strcasecmp(same_site, policies[i]) == 0)
            cookie->same_site = g_strdup(policies[i]);
    if (same_site && !cookie->same_site)
        return strict_fail(SPOT_KEY(spot, "sameSite"), error, "must be Strict, Lax or None");
    cookie->partition_key = strict_trimmed(json, "partitionKey");
    cookie->http_only = json_is_true(json_object_get(json, "httpOnly"));

    /* Chrome drops these unless they are secure. */
    bool is_none = g_strcmp0(cookie->same_site, "None") == 0;
    bool needs_secure = is_none || cookie->partition_key || g_str_has_prefix(cookie->name, "__Secure-") ||
                        g_str_has_prefix(cookie->name, "__Host-");
    const json_t *secure = json_object_get(json, "secure");
    cookie->secure = secure ? json_is_true(secure) : cookie->secure || needs_secure;
    /* From Firefox and WebKit, Playwright writes None for a cookie that named no policy. */
    if (is_none && !cookie->secure)
        g_clear_pointer(&cookie->same_site, g_free);
    return true;
}

bool cookie_read(json_t *json, const Spot *spot, const char *usual_host, SiteState *state, bool *expired,
                 GError **error)
{
    if (!strict_object(json, members, spot, error))
        return false;
    Cookie *cookie = site_state_add_cookie(state, &(Cookie){0});
    if (!read_pair(json, spot, cookie, error) || !read_scope(json, spot, usual_host, cookie, error) ||
        !read_attributes(json, spot, cookie, error))
        return false;
    if (!cookie->path)
        cookie->path = g_strdup("/");
    /* -1 is a session cookie. */
    double expires_s = json_number_at(json, "expires", -1);
    *expired = expires_s > 0 && expires_s * G_USEC_PER_SEC < (double)g_get_real_time();
    return true;
}
