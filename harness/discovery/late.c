#include "harness/discovery/late.h"

#include "base/budget.h"

#include <math.h>
#include <string.h>

static void fetch_free(void *data)
{
    Fetch *fetch = data;
    g_free(fetch->path);
    for (LinkKind kind = 0; kind < LINK_KINDS; kind++)
        g_ptr_array_unref(fetch->links[kind]);
    g_free(fetch);
}

void fetches_free(Fetches *fetches)
{
    g_hash_table_unref(fetches->by_path);
    g_ptr_array_unref(fetches->list);
    g_free(fetches);
}

static bool is_type(const RunRequest *request, const char *type)
{
    return g_strcmp0(request->type, type) == 0;
}

static int by_end(const void *left, const void *right)
{
    double a = (*(Fetch *const *)left)->request->end_ms, b = (*(Fetch *const *)right)->request->end_ms;
    return (a > b) - (a < b);
}

static bool has_come(const RunRequest *request)
{
    return (request->status / 100 == 2 || request->status == 304) && request->end_ms >= request->start_ms;
}

Fetches *fetches_new(const Bundle *bundle, const Archive *archive, const Run *run, GHashTable *located)
{
    Fetches fetches = {g_ptr_array_new_with_free_func(fetch_free), g_hash_table_new(text_hash, g_str_equal)};
    g_autoptr(GHashTable) documents = g_hash_table_new(text_hash, g_str_equal);
    double first_script_ms = INFINITY;
    for (guint i = 0; i < run->requests->len; i++) {
        const RunRequest *request = &g_array_index(run->requests, RunRequest, i);
        if (is_type(request, "Document"))
            g_hash_table_add(documents, request->url);
        if (is_type(request, "Script"))
            first_script_ms = fmin(first_script_ms, request->end_ms);
        if (!g_hash_table_contains(located, request->url))
            g_hash_table_insert(located, request->url, bundle_locate(bundle, archive, request->url));
        const char *path = g_hash_table_lookup(located, request->url);
        if (!path || !has_come(request) || g_hash_table_contains(fetches.by_path, path))
            continue;
        Fetch *fetch = g_new(Fetch, 1);
        *fetch = (Fetch){.path = g_strdup(path), .request = request};
        /* Chrome names no initiator for some preloads. */
        fetch->is_in_html = request->initiator_url ? g_hash_table_contains(documents, request->initiator_url)
                                                   : request->start_ms < first_script_ms;
        for (LinkKind kind = 0; kind < LINK_KINDS; kind++)
            fetch->links[kind] = g_ptr_array_new();
        g_ptr_array_add(fetches.list, fetch);
        g_hash_table_insert(fetches.by_path, fetch->path, fetch);
    }
    g_ptr_array_sort(fetches.list, by_end);
    return g_memdup2(&fetches, sizeof fetches);
}

static void link_imports(const Fetches *fetches, GPtrArray *links, const GPtrArray *imports)
{
    for (guint i = 0; i < imports->len; i++) {
        Fetch *imported = g_hash_table_lookup(fetches->by_path, ((const ManifestFile *)imports->pdata[i])->path);
        if (imported)
            g_ptr_array_add(links, imported);
    }
}

/* The last of `scripts` (Fetch *, by their ends) to have come by then; NULL if none had. */
static Fetch *last_before(const GPtrArray *scripts, double ms)
{
    guint low = 0;
    for (guint high = scripts->len; low < high;) {
        guint middle = (low + high) / 2;
        if (((const Fetch *)scripts->pdata[middle])->request->end_ms < ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? scripts->pdata[low - 1] : NULL;
}

void fetches_link(Fetches *fetches, const Manifest *manifest, GHashTable *located)
{
    g_autoptr(GPtrArray) scripts = g_ptr_array_new();
    for (guint i = 0; i < fetches->list->len; i++) {
        Fetch *fetch = fetches->list->pdata[i];
        if (is_type(fetch->request, "Script"))
            g_ptr_array_add(scripts, fetch);
        fetch->file = manifest ? manifest_file(manifest, fetch->path) : NULL;
        if (fetch->file) {
            link_imports(fetches, fetch->links[LINK_STATIC], fetch->file->imports);
            link_imports(fetches, fetch->links[LINK_DYNAMIC], fetch->file->dynamic_imports);
            continue;
        }
        const char *url = fetch->request->initiator_url, *path = url ? g_hash_table_lookup(located, url) : NULL;
        Fetch *initiator = path ? g_hash_table_lookup(fetches->by_path, path) : NULL;
        /* Chrome names none for a modulepreload that a script adds, which is how Vite loads a chunk. */
        if (!url && is_type(fetch->request, "Script"))
            initiator = last_before(scripts, fetch->request->start_ms);
        if (initiator)
            g_ptr_array_add(initiator->links[LINK_INITIATOR], fetch);
    }
}

/* A script runs only when those that the HTML asked for with it have come: a small entry waits for its vendor chunk.
 * This is the end of the last of them that came before any script asked for a file. */
static double boot_ms(const Fetches *fetches)
{
    double first_ms = INFINITY, last_ms = 0;
    for (guint i = 0; i < fetches->list->len; i++) {
        const Fetch *fetch = fetches->list->pdata[i];
        if (!fetch->is_in_html)
            first_ms = fmin(first_ms, fetch->request->start_ms);
    }
    for (guint i = 0; i < fetches->list->len; i++) {
        const Fetch *fetch = fetches->list->pdata[i];
        if (fetch->is_in_html && fetch->request->end_ms <= first_ms)
            last_ms = fetch->request->end_ms;
    }
    return last_ms;
}

typedef struct {
    LinkKind kind;
    double paint_ms, threshold_ms, boot_ms;
} Search;

static bool follows(const Search *search, const Fetch *root, const Fetch *from, LinkKind link, const Fetch *to)
{
    if (to->parents[search->kind] || !(to->request->end_ms <= search->paint_ms))
        return false;
    if (search->kind == LINK_STATIC)
        return true;
    /* A static import may be fetched along with its importer, but only a script that has come can call import(). */
    return !to->is_in_html && to->request->start_ms >= (link == LINK_STATIC ? root : from)->request->end_ms;
}

static void judge(const Search *search, const Fetch *root, Fetch *fetch)
{
    const RunRequest *request = fetch->request;
    double since_ms =
        search->kind == LINK_STATIC ? root->request->end_ms : fmax(root->request->end_ms, search->boot_ms);
    if (fetch->is_in_html || !(is_type(request, "Script") || is_type(request, "Stylesheet")) ||
        request->start_ms - since_ms <= search->threshold_ms)
        return;
    /* The order of arrival shows a chain of two steps, but is too little to blame one script for. */
    if (!fetch->file && !request->initiator_url && fetch->parents[search->kind]->is_in_html)
        return;
    for (Fetch *link = fetch; link != root && !link->ancestor; link = link->parents[search->kind]) {
        link->ancestor = root;
        link->kind = search->kind;
        link->delay_ms = link->request->start_ms - root->request->end_ms;
        if (search->kind == LINK_STATIC)
            break;
    }
}

/* Roots are taken by their ends, so each file is reached once, from the first to come of all that lead to it. */
static void search_from(const Search *search, Fetch *root)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    root->parents[search->kind] = root;
    g_ptr_array_add(queue, root);
    for (guint next = 0; next < queue->len; next++) {
        Fetch *from = queue->pdata[next];
        for (LinkKind link = 0; link <= search->kind; link++)
            for (guint i = 0; i < from->links[link]->len; i++) {
                Fetch *to = from->links[link]->pdata[i];
                if (!follows(search, root, from, link, to))
                    continue;
                to->parents[search->kind] = from;
                judge(search, root, to);
                g_ptr_array_add(queue, to);
            }
    }
}

void fetches_find_late(Fetches *fetches, double paint_ms, double threshold_ms)
{
    for (guint i = 0; i < fetches->list->len; i++) {
        Fetch *fetch = fetches->list->pdata[i];
        fetch->ancestor = NULL;
        memset((void *)fetch->parents, 0, sizeof fetch->parents);
    }
    for (Search search = {0, paint_ms, threshold_ms, boot_ms(fetches)}; search.kind < LINK_KINDS; search.kind++)
        for (guint i = 0; i < fetches->list->len; i++) {
            Fetch *root = fetches->list->pdata[i];
            if (!root->parents[search.kind] && root->request->end_ms <= paint_ms)
                search_from(&search, root);
        }
}
