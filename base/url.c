#include "base/url.h"

#include <stdbool.h>
#include <string.h>

/* GLib reads https://a;b/ as the path ";b/", and then refuses to write it, as it does a path "//a" with no host. */
static bool can_be_written(GUri *uri)
{
    const char *path = g_uri_get_path(uri);
    return g_uri_get_host(uri) ? !*path || *path == '/' : !g_str_has_prefix(path, "//");
}

/* GLib decodes a host's escapes, and would not read these back as part of one. */
static bool is_host(const char *host)
{
    return host && *host && (!strpbrk(host, ";:/?#@[]") || g_hostname_is_ip_address(host));
}

GUri *url_parse(const char *url)
{
    GUriFlags flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_SCHEME_NORMALIZE;
    g_autoptr(GUri) uri = g_uri_parse(url, flags, NULL);
    if (!uri || !is_host(g_uri_get_host(uri)) || !can_be_written(uri))
        return NULL;
    const char *scheme = g_uri_get_scheme(uri);
    int usual_port = g_str_equal(scheme, "https") ? 443 : g_str_equal(scheme, "http") ? 80 : 0;
    if (!usual_port)
        return NULL;
    g_autofree char *host = g_ascii_strdown(g_uri_get_host(uri), -1);
    int port = g_uri_get_port(uri) == usual_port ? -1 : g_uri_get_port(uri);
    return g_uri_build(G_URI_FLAGS_ENCODED, scheme, g_uri_get_userinfo(uri), host, port, g_uri_get_path(uri),
                       g_uri_get_query(uri), g_uri_get_fragment(uri));
}

char *url_resolve(const char *base, const char *reference)
{
    GUriFlags flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED;
    g_autoptr(GUri) base_uri = base ? g_uri_parse(base, flags, NULL) : NULL;
    g_autoptr(GUri) uri = base_uri || !base ? g_uri_parse_relative(base_uri, reference, flags, NULL) : NULL;
    return uri && can_be_written(uri) ? g_uri_to_string(uri) : NULL;
}

char *url_origin(const char *url)
{
    g_autoptr(GUri) uri = url_parse(url);
    if (!uri)
        return NULL;
    return g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri), g_uri_get_port(uri), "",
                      NULL, NULL);
}

char *url_host(const char *url)
{
    g_autoptr(GUri) uri = url_parse(url);
    return uri ? g_strdup(g_uri_get_host(uri)) : NULL;
}

char *url_for_message(const char *url)
{
    char *shown = g_strndup(url, strcspn(url, "?#")), *slashes = strstr(shown, "://");
    char *authority = slashes ? slashes + strlen("://") : shown;
    const char *sign = memrchr(authority, '@', strcspn(authority, "/"));
    if (sign)
        memmove(authority, sign + 1, strlen(sign + 1) + 1);
    char *path = authority + strcspn(authority, "/");
    path[strcspn(path, ";")] = '\0';
    return shown;
}
