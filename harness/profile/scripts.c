#include "harness/profile/scripts.h"

#include "base/url.h"
#include "recorder/capture.h"

#include <string.h>

struct Scripts {
    const Study *study;
    char *origin;
    GHashTable *requests; /* by URL, the last of each */
    GPtrArray *names;
};

Scripts *scripts_new(const Study *study, const Load *load)
{
    Scripts *scripts = g_new(Scripts, 1);
    *scripts = (Scripts){study, url_origin(load->final_url), g_hash_table_new(g_str_hash, g_str_equal),
                         g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 0; i < load->requests->len; i++) {
        LoadRequest *request = load->requests->pdata[i];
        const LoadRequest *earlier = g_hash_table_lookup(scripts->requests, request->url);
        if (!earlier || !earlier->body)
            g_hash_table_insert(scripts->requests, request->url, request);
    }
    return scripts;
}

void scripts_free(Scripts *scripts)
{
    g_free(scripts->origin);
    g_hash_table_unref(scripts->requests);
    g_ptr_array_unref(scripts->names);
    g_free(scripts);
}

static bool is_made_here(const char *url)
{
    return g_str_has_prefix(url, "data:") || g_str_has_prefix(url, "blob:");
}

static bool is_extension(const char *url)
{
    return g_str_has_prefix(url, "chrome-extension:");
}

static const char *name_of(Scripts *scripts, const char *url)
{
    /* A data: URL holds the script's text, and a blob: differs in each load. An extension's id tells what a person has
     * installed, and a sourceURL comment is any text of the page's. */
    g_autofree char *origin = url_origin(url);
    bool is_private = scripts->study->is_served && !origin;
    if (is_private && !is_made_here(url))
        return is_extension(url) ? "(extension)" : "(eval)";
    g_autofree char *plain = g_strndup(url, is_made_here(url) ? strlen("data:") : strcspn(url, "?#"));
    char *name = scripts->study->redact(scripts->study->data, plain);
    g_ptr_array_add(scripts->names, name);
    return name;
}

/* V8 names a script by the URL that was asked for, wherever that led. */
static const LoadRequest *follow(const Scripts *scripts, const char *url)
{
    enum { REDIRECTS_MAX = 20 };
    g_autofree char *plain = g_strndup(url, strcspn(url, "#"));
    const LoadRequest *request = g_hash_table_lookup(scripts->requests, plain);
    for (int i = 0; i < REDIRECTS_MAX && request && request->status / 100 == 3; i++) {
        const char *location = capture_header(request, "location");
        g_autofree char *next = location ? url_resolve(request->url, location) : NULL;
        const LoadRequest *hop = next ? g_hash_table_lookup(scripts->requests, next) : NULL;
        if (!hop)
            break;
        request = hop;
    }
    return request;
}

Script scripts_find(void *data, const char *url)
{
    Scripts *scripts = data;
    const Study *study = scripts->study;
    const LoadRequest *request = follow(scripts, url);
    g_autofree char *origin = url_origin(url);
    bool is_own = origin && g_strcmp0(origin, scripts->origin) == 0;
    if (request && g_str_equal(request->type, "Document"))
        return (Script){name_of(scripts, url), NULL, is_own ? WORK_INLINE : WORK_EXTERNAL};
    Match match = MATCH_NONE;
    const Chunk *chunk = NULL;
    if (!study->is_served && origin)
        chunk = catalog_by_url(study->catalog, request ? request->url : url, &match);
    else if (request && request->body)
        chunk = catalog_by_text(study->catalog, request->url, CHUNK_SCRIPT, request->body, &match);
    if (chunk && (match == MATCH_PATH || match == MATCH_HASH || match == MATCH_DEBUG_ID))
        return (Script){chunk->name, chunk, WORK_NO_MAP};
    /* An inline script goes by the address that the page has given itself by then. */
    WorkKind own = request || chunk ? WORK_NO_MAP : WORK_INLINE;
    bool is_foreign = origin && !is_made_here(url) ? !is_own : is_extension(url);
    return (Script){name_of(scripts, url), chunk, is_foreign ? WORK_EXTERNAL : own};
}
