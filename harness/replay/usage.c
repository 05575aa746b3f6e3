#include "harness/replay/usage.h"

#include "proxy/document.h"
#include "proxy/html.h"

#include <string.h>

struct Usage {
    GHashTable *names; /* name_of each script and style */
    bool in_document;  /* the dist's HTML for the page loads one of them */
};

/* Without folders or hash, as a page that misses the dist asks in another folder or for another build. */
static char *name_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return dist_unhashed(name);
}

static bool looks_like_ours(const Usage *usage, const char *url)
{
    g_autofree char *escaped = g_strstrip(g_strndup(url, strcspn(url, "?#")));
    g_autofree char *path = g_uri_unescape_string(escaped, NULL);
    g_autofree char *name = name_of(path ? path : escaped);
    return g_hash_table_contains(usage->names, name);
}

/* A hint, a fallback for old browsers or a script of a library's own type proves nothing by staying unloaded. */
static bool must_load(const HtmlNode *node)
{
    if (!html_is(node, "script"))
        return g_ascii_strcasecmp(html_value(node, "rel"), "stylesheet") == 0 && !html_attribute(node, "disabled");
    const char *type = html_value(node, "type");
    return !html_attribute(node, "nomodule") &&
           (!type || !*type || g_ascii_strcasecmp(type, "module") == 0 || strcasestr(type, "javascript"));
}

static bool document_names_code(const Usage *usage, const DistFile *document)
{
    char *text;
    size_t size;
    if (!document || !g_file_get_contents(document->location, &text, &size, NULL))
        return false;
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, size);
    g_autoptr(Html) html = html_parse(bytes);
    size_t unread_until = 0;
    for (guint i = 0; html && i < html->nodes->len; i++) {
        const HtmlNode *node = html->nodes->pdata[i];
        if (html_is(node, "noscript") || html_is(node, "template"))
            unread_until = MAX(unread_until, node->end);
        const HtmlAttribute *load = node->start < unread_until ? NULL : html_load(node);
        if (load && must_load(node) && looks_like_ours(usage, load->value))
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
            g_hash_table_add(usage->names, name_of(file->path));
    }
    const Entry *page = archive_page(archive);
    usage->in_document = page && document_names_code(usage, document_source(dist, page));
    dist_free(dist);
    return usage;
}

void usage_free(Usage *usage)
{
    g_hash_table_unref(usage->names);
    g_free(usage);
}

static bool asked_for_code(const Usage *usage, const Load *load)
{
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        bool is_code = g_strcmp0(request->type, "Script") == 0 || g_strcmp0(request->type, "Stylesheet") == 0;
        if (is_code && !request->blocked && looks_like_ours(usage, request->url))
            return true;
    }
    return false;
}

const char *usage_fault(const Usage *usage, DocumentMode document, const Load *load, const ServerLog *log)
{
    bool served_file = log->answers[SOURCE_DIST] > 0;
    bool served_document = log->answers[SOURCE_DOCUMENT] > 0 && document != DOCUMENT_RECORDED;
    bool needs_code = usage->in_document || asked_for_code(usage, load);
    bool used = needs_code ? log->dist_code > 0 : served_file || served_document;
    if (used)
        return NULL;
    if (document == DOCUMENT_RECORDED)
        return "no file that matters was served from it, as the recorded document does not name them; drop "
               "--document recorded";
    if (served_file || served_document)
        return "none of its scripts or styles was served, as the page asks for them at other URLs or not at all; "
               "build with the deployed base path, and record with --build so that the path is learned";
    return "no file was served from it, as the page asks for none of them; name the folder that is deployed, and "
           "record with --build so that its URL is learned";
}
