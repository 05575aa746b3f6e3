#include "harness/replay/blank.h"

#include "archives/request.h"
#include "base/url.h"
#include "proxy/dist.h"
#include "proxy/html.h"

#include <string.h>

static const DistFile *any_html(const Dist *dist)
{
    for (guint i = 0; i < dist->files->len; i++)
        if (((const DistFile *)dist->files->pdata[i])->mime->kind == KIND_HTML)
            return dist->files->pdata[i];
    return NULL;
}

/* A route is drawn by the HTML at the top. */
static const DistFile *find_document(const Dist *dist, const char *page, GError **error)
{
    g_autofree char *path = g_strndup(page, strcspn(page, "?#"));
    bool is_file = g_str_has_suffix(path, ".html");
    const DistFile *document = dist_html(dist, path), *other = any_html(dist);
    for (const char *slash = path; is_file && !document && (slash = strchr(slash, '/'));)
        document = dist_html(dist, ++slash);
    if (!document && !is_file)
        document = dist_html(dist, "");
    if (!document && other)
        error_set(error, "the dist %s has no %s; name its page, as in --page %s", dist->root,
                  is_file ? path : "index.html", other->path);
    else if (!document)
        error_set(error, "the dist %s has no HTML file; add the page that loads it, or give a recording with --archive",
                  dist->root);
    return document;
}

/* What comes before the longest end of `url` that is a file of the dist; NULL if none is. */
static char *find_mount(const Dist *dist, const char *url)
{
    g_autofree char *origin = url_origin(url), *bare = g_strndup(url, strcspn(url, "?#"));
    const char *slash = origin ? strchr(strstr(bare, "//") + 2, '/') : NULL;
    for (; slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *path = g_uri_unescape_string(slash + 1, NULL);
        if (path && dist_file(dist, path))
            return g_strndup(bare, (size_t)(slash + 1 - bare));
    }
    return NULL;
}

static void add_mount(Archive *archive, const char *url)
{
    if (url && !g_ptr_array_find_with_equal_func(archive->mounts, url, g_str_equal, NULL))
        g_ptr_array_add(archive->mounts, g_strdup(url));
}

/* The first script or style on the page's origin gives the base path. Another host counts only where the page has
 * no code on its own, or the name has a hash: a library's CDN may have a namesake of one of the dist's files. */
static bool add_mounts(Archive *archive, const Dist *dist, const DistFile *document, GError **error)
{
    g_autoptr(GBytes) bytes = dist_read(document, error);
    g_autoptr(Html) html = bytes ? html_parse(bytes, error) : NULL;
    if (!html) {
        g_prefix_error(error, "%s: ", document->location);
        return false;
    }
    g_autofree char *url = g_strconcat(BLANK_ORIGIN "/", document->path, NULL), *base = html_base_url(html, url);
    g_autoptr(GPtrArray) foreign = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < html->nodes->len; i++) {
        const HtmlAttribute *load = html_load(html->nodes->pdata[i]);
        g_autofree char *asked = load && html_must_load(html->nodes->pdata[i]) ? url_resolve(base, load->value) : NULL;
        g_autofree char *mount = asked ? find_mount(dist, asked) : NULL;
        if (mount && g_str_has_prefix(mount, BLANK_ORIGIN "/"))
            add_mount(archive, mount);
        else if (mount)
            g_ptr_array_add(foreign, g_steal_pointer(&asked));
    }
    bool has_own = archive->mounts->len > 0;
    add_mount(archive, BLANK_ORIGIN "/");
    for (guint i = 0; i < foreign->len; i++) {
        g_autofree char *mount = find_mount(dist, foreign->pdata[i]);
        if (!has_own || dist_is_hashed(foreign->pdata[i]))
            add_mount(archive, mount);
    }
    return true;
}

/* An app's router knows "/", but seldom "/index.html". */
static char *page_url(const char *base, const char *page)
{
    const char *base_path = base + strlen(BLANK_ORIGIN "/");
    if (g_str_has_prefix(page, base_path))
        page += strlen(base_path);
    size_t length = strcspn(page, "?#");
    g_autofree char *path = g_strdup_printf("/%.*s", (int)length, page);
    if (g_str_has_suffix(path, "/index.html"))
        strrchr(path, '/')[1] = '\0';
    g_autofree char *escaped = g_uri_escape_string(path + 1, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "%", FALSE);
    return g_strconcat(base, escaped, page + length, NULL);
}

Archive *blank_archive(const char *folder, const char *page, GError **error)
{
    page = page ? page + (g_str_has_prefix(page, "./") ? 2 : strspn(page, "/")) : "";
    Dist *dist = dist_open(folder, NULL, error);
    if (!dist)
        return NULL;
    g_autoptr(Archive) archive = archive_new();
    archive->is_blank = true;
    /* So that a URL is scrubbed alike by each command. */
    memset(archive->salt, '0', strlen(archive->salt));
    const DistFile *document = find_document(dist, page, error);
    bool is_mounted = document && add_mounts(archive, dist, document, error);
    dist_free(dist);
    if (!is_mounted)
        return NULL;
    g_autofree char *url = page_url(archive->mounts->pdata[0], page);
    archive->url = request_scrub_reference(archive, url);
    archive->final_url = g_strdup(archive->url);
    return g_steal_pointer(&archive);
}
