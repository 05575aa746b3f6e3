#include "harness/replay/usage.h"

#include "base/shell.h"
#include "proxy/document.h"
#include "proxy/html.h"

#include <string.h>

struct Usage {
    Dist *dist;
    GHashTable *names; /* from name_of each script and style to its DistFile */
    bool in_document;  /* the dist's HTML for the page loads one of them */
};

/* Without folders or hash, as a page that misses the dist asks in another folder or for another build. */
static char *name_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return dist_unhashed(name);
}

/* The dist's file that `url` seems to mean, or NULL. */
static const DistFile *namesake(const Usage *usage, const char *url)
{
    g_autofree char *escaped = g_strstrip(g_strndup(url, strcspn(url, "?#")));
    g_autofree char *path = g_uri_unescape_string(escaped, NULL);
    g_autofree char *name = name_of(path ? path : escaped);
    return g_hash_table_lookup(usage->names, name);
}

static bool document_names_code(const Usage *usage, const DistFile *document)
{
    g_autoptr(GBytes) bytes = document ? dist_read(document, NULL) : NULL;
    g_autoptr(Html) html = bytes ? html_parse(bytes, NULL) : NULL;
    size_t unread_until = 0;
    for (guint i = 0; html && i < html->nodes->len; i++) {
        const HtmlNode *node = html->nodes->pdata[i];
        if (html_is(node, "noscript") || html_is(node, "template"))
            unread_until = MAX(unread_until, node->end);
        const HtmlAttribute *load = node->start < unread_until ? NULL : html_load(node);
        if (load && html_must_load(node) && namesake(usage, load->value))
            return true;
    }
    return false;
}

Usage *usage_new(const char *folder, const Archive *archive, GError **error)
{
    Dist *dist = dist_open(folder, archive, error);
    if (!dist)
        return NULL;
    Usage *usage = g_new0(Usage, 1);
    usage->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < dist->files->len; i++) {
        const DistFile *file = dist->files->pdata[i];
        if (file->mime->kind == KIND_SCRIPT || file->mime->kind == KIND_STYLE)
            g_hash_table_insert(usage->names, name_of(file->path), (void *)file);
    }
    const Entry *page = archive_page(archive);
    usage->in_document = page && document_names_code(usage, document_source(dist, page));
    usage->dist = dist;
    return usage;
}

void usage_free(Usage *usage)
{
    g_hash_table_unref(usage->names);
    dist_free(usage->dist);
    g_free(usage);
}

static bool is_code(const LoadRequest *request)
{
    return !request->blocked &&
           (g_strcmp0(request->type, "Script") == 0 || g_strcmp0(request->type, "Stylesheet") == 0);
}

static const LoadRequest *asked_for_code(const Usage *usage, const Load *load)
{
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if (is_code(request) && namesake(usage, request->url))
            return request;
    }
    return NULL;
}

/* The mount that would lead `request` to its namesake; NULL if their folders differ, or it is mounted there. */
static char *likely_mount(const Usage *usage, const LoadRequest *request)
{
    const char *path = namesake(usage, request->url)->path, *slash = strrchr(path, '/');
    g_autofree char *folders = g_strdup_printf("/%.*s", slash ? (int)(slash + 1 - path) : 0, path);
    g_autofree char *url = g_strndup(request->url, strcspn(request->url, "?#"));
    strrchr(url, '/')[1] = '\0';
    if (!g_str_has_suffix(url, folders))
        return NULL;
    size_t length = strlen(url) - strlen(folders) + 1;
    Place place;
    dist_locate_url(usage->dist, url, &place);
    bool is_mounted = place.mount && g_str_equal(place.path, folders + 1);
    return is_mounted ? NULL : g_strndup(url, length);
}

char *usage_fault(const Usage *usage, DocumentMode document, const Load *load, const ServerLog *log)
{
    bool served_file = log->answers[SOURCE_DIST] > 0;
    bool served_document = log->answers[SOURCE_DOCUMENT] > 0 && document != DOCUMENT_RECORDED;
    const LoadRequest *asked = asked_for_code(usage, load);
    bool used = usage->in_document || asked ? log->dist_code > 0 : served_file || served_document;
    if (used)
        return NULL;
    g_autofree char *mount = asked ? likely_mount(usage, asked) : NULL;
    g_autofree char *word = mount ? shell_word(mount) : NULL;
    if (mount)
        return g_strdup_printf("none of its scripts or styles was served, as the page asks for them at another URL; "
                               "add --mount %s, or record with --build so that it is learned",
                               word);
    if (document == DOCUMENT_RECORDED)
        return g_strdup("no file that matters was served from it, as the recorded document does not name them; drop "
                        "--document recorded");
    if (served_file || served_document)
        return g_strdup(
            "none of its scripts or styles was served, as the page asks for them at other URLs or not at all; "
            "build with the deployed base path, and give that with --mount or record with --build");
    return g_strdup(
        "no file was served from it, as the page asks for none of them; name the folder that is deployed, and "
        "give its URL with --mount or record with --build");
}
