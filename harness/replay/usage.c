#include "harness/replay/usage.h"

#include "base/files.h"
#include "base/url.h"

GHashTable *usage_list_code(const char *dist, GError **error)
{
    g_autoptr(GPtrArray) paths = files_list(dist, error);
    if (!paths)
        return NULL;
    GHashTable *code = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *path = g_ascii_strdown(paths->pdata[i], -1);
        if (g_str_has_suffix(path, ".js") || g_str_has_suffix(path, ".mjs") || g_str_has_suffix(path, ".css"))
            g_hash_table_add(code, g_path_get_basename(paths->pdata[i]));
    }
    return code;
}

/* The server counts a dist's files, but an icon among them proves nothing. */
static bool loaded_code(GHashTable *code, const Load *load)
{
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        g_autoptr(GUri) uri = request->status / 100 == 2 ? url_parse(request->url) : NULL;
        if (!uri)
            continue;
        g_autofree char *escaped = g_path_get_basename(g_uri_get_path(uri));
        g_autofree char *name = g_uri_unescape_string(escaped, NULL);
        if (g_hash_table_contains(code, name ? name : escaped))
            return true;
    }
    return false;
}

const char *usage_fault(GHashTable *code, DocumentMode document, const Load *load, const ServerLog *log)
{
    bool served_file = log->answers[SOURCE_DIST] > 0;
    bool served_document = log->answers[SOURCE_DOCUMENT] > 0 && document != DOCUMENT_RECORDED;
    bool used = g_hash_table_size(code) ? served_file && loaded_code(code, load) : served_file || served_document;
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
