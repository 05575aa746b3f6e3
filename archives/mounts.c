#include "archives/mounts.h"

#include "base/log.h"
#include "base/url.h"

#include <string.h>

enum { MAX_MOUNTS = 100, MAX_MOUNT_BYTES = 2048 };

static const char *page_url(const Archive *archive)
{
    const Entry *page = archive_page(archive);
    return page ? page->url : archive->final_url ? archive->final_url : archive->url;
}

/* Why `text`, which resolved to `uri`, is no mount; NULL if it is one. */
static const char *find_mistake(const char *text, GUri *uri)
{
    if (!uri)
        return "is neither an http or https URL nor a path that starts with /";
    if (strpbrk(text, "?#"))
        return "has a query or a fragment";
    if (strchr(text, '*'))
        return "has a wildcard";
    if (!g_str_is_ascii(g_uri_get_host(uri)))
        return "has a host name that is not in its xn-- form";
    if (g_regex_match_simple("\\.(m?js|css|html?)$", g_uri_get_path(uri), G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return "names a file";
    return NULL;
}

static char *parse_mount(const Archive *archive, const char *given, GError **error)
{
    g_autofree char *text = g_strstrip(g_strdup(given));
    if (strlen(text) > MAX_MOUNT_BYTES) {
        error_set(error, "a --mount is over %d bytes long; give only the start of the assets' URLs", MAX_MOUNT_BYTES);
        return NULL;
    }
    const char *base = page_url(archive);
    g_autofree char *url = *text == '/' && base ? url_resolve(base, text) : g_strdup(text);
    g_autoptr(GUri) uri = url ? url_parse(url) : NULL;
    const char *mistake = find_mistake(text, uri);
    if (mistake) {
        /* A query or user info may be a credential. */
        g_autofree char *bare = g_strndup(text, strcspn(text, "?#"));
        g_autofree char *shown = log_printable(strchr(bare, '@') ? strrchr(bare, '@') : bare);
        error_set(
            error,
            "--mount '%s' %s; give the start of the URLs of the dist's files, such as https://cdn.example.com/v7/ "
            "or /static/",
            shown, mistake);
        return NULL;
    }
    /* As a browser sends it. */
    g_autofree char *path = g_uri_escape_string(g_uri_get_path(uri), "%/:@!$&'()+,;=[]", false);
    g_autofree char *origin = url_origin(url);
    return g_strconcat(origin, path, g_str_has_suffix(path, "/") ? "" : "/", NULL);
}

bool archive_add_mounts(Archive *archive, const char *const *texts, GError **error)
{
    g_autoptr(GPtrArray) mounts = g_ptr_array_new_with_free_func(g_free);
    for (; texts && *texts; texts++) {
        if (mounts->len == MAX_MOUNTS)
            return error_set(error, "--mount is given over %d times; give a prefix that the URLs share", MAX_MOUNTS);
        char *mount = parse_mount(archive, *texts, error);
        if (!mount)
            return false;
        g_ptr_array_add(mounts, mount);
    }
    for (guint i = 0, added = 0; i < mounts->len; i++)
        if (!g_ptr_array_find_with_equal_func(archive->mounts, mounts->pdata[i], g_str_equal, NULL))
            g_ptr_array_insert(archive->mounts, (gint)added++, g_strdup(mounts->pdata[i]));
    return true;
}
