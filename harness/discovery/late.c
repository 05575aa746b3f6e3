#include "harness/discovery/late.h"

#include "base/budget.h"

#include <math.h>
#include <string.h>

/* How long after a document has come its parser may still ask for a file, and after a chunk has, that chunk. */
enum { PARSE_MS = 50, RUN_MS = 250 };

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
    g_ptr_array_unref(fetches->others);
    g_ptr_array_unref(fetches->answers);
    g_free(fetches);
}

static bool is_type(const RunRequest *request, const char *type)
{
    return g_strcmp0(request->type, type) == 0;
}

static int request_by_end(const void *left, const void *right)
{
    double a = (*(RunRequest *const *)left)->end_ms, b = (*(RunRequest *const *)right)->end_ms;
    return (a > b) - (a < b);
}

static int by_end(const void *left, const void *right)
{
    return request_by_end((const void *)&(*(Fetch *const *)left)->request,
                          (const void *)&(*(Fetch *const *)right)->request);
}

static bool has_come(const RunRequest *request)
{
    return (request->status / 100 == 2 || request->status == 304) && request->end_ms >= request->start_ms;
}

Fetches *fetches_new(const Bundle *bundle, const Archive *archive, const Run *run, GHashTable *located)
{
    Fetches fetches = {g_ptr_array_new_with_free_func(fetch_free), g_hash_table_new(text_hash, g_str_equal),
                       g_ptr_array_new(), g_ptr_array_new(), INFINITY};
    g_autoptr(GHashTable) documents = g_hash_table_new(text_hash, g_str_equal);
    for (guint i = 0; i < run->requests->len; i++) {
        RunRequest *request = &g_array_index(run->requests, RunRequest, i);
        if (is_type(request, "Document"))
            g_hash_table_insert(documents, request->url, request);
        if (is_type(request, "Script"))
            fetches.first_script_ms = fmin(fetches.first_script_ms, request->end_ms);
        if ((is_type(request, "Fetch") || is_type(request, "XHR")) && has_come(request))
            g_ptr_array_add(fetches.answers, request);
        if (!g_hash_table_contains(located, request->url))
            g_hash_table_insert(located, request->url, bundle_locate(bundle, archive, request->url));
        const char *path = g_hash_table_lookup(located, request->url);
        if (!path && is_type(request, "Script") && has_come(request))
            g_ptr_array_add(fetches.others, request);
        if (!path || !has_come(request) || g_hash_table_contains(fetches.by_path, path))
            continue;
        Fetch *fetch = g_new(Fetch, 1);
        const RunRequest *document =
            request->initiator_url ? g_hash_table_lookup(documents, request->initiator_url) : NULL;
        *fetch = (Fetch){.path = g_strdup(path), .request = request, .is_by_document = document != NULL};
        /* Chrome names no initiator for some preloads, and the document for what an inline loader asks for. */
        bool is_early = request->start_ms < fetches.first_script_ms;
        if (!document)
            fetch->is_in_html = is_early && !request->initiator_url;
        else
            fetch->is_in_html = is_early || request->start_ms <= document->end_ms + PARSE_MS ||
                                (bundle->manifest && manifest_file(bundle->manifest, path));
        for (LinkKind kind = 0; kind < LINK_KINDS; kind++)
            fetch->links[kind] = g_ptr_array_new();
        g_ptr_array_add(fetches.list, fetch);
        g_hash_table_insert(fetches.by_path, fetch->path, fetch);
    }
    g_ptr_array_sort(fetches.list, by_end);
    g_ptr_array_sort(fetches.answers, request_by_end);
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

/* The last of `requests`, which are by their ends, to have come by then; NULL if none had. */
static const RunRequest *last_before(const GPtrArray *requests, double ms)
{
    guint low = 0;
    for (guint high = requests->len; low < high;) {
        guint middle = (low + high) / 2;
        if (((const RunRequest *)requests->pdata[middle])->end_ms < ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? requests->pdata[low - 1] : NULL;
}

/* Chrome names no script for a modulepreload that one adds, which is how Vite loads a chunk, or for an inline one. */
static bool names_a_file(const Fetch *fetch)
{
    return fetch->request->initiator_url && !fetch->is_by_document;
}

/* The URL of what led to it; NULL if that is not known. */
static const char *find_cause(const Fetches *fetches, const GPtrArray *scripts, const Fetch *fetch)
{
    const RunRequest *request = fetch->request, *last = last_before(scripts, request->start_ms);
    if (!names_a_file(fetch))
        return last && !fetch->is_in_html && is_type(request, "Script") ? last->url : NULL;
    /* webpack's runtime asks for every chunk, so the cause is the one that it has just been given. */
    const RunRequest *answer = last_before(fetches->answers, request->start_ms);
    bool is_relayed = last && g_strcmp0(last->initiator_url, request->initiator_url) == 0 &&
                      request->start_ms - last->end_ms <= RUN_MS && !(answer && answer->end_ms > last->end_ms);
    return is_relayed ? last->url : request->initiator_url;
}

size_t fetches_link(Fetches *fetches, const Manifest *manifest, GHashTable *located)
{
    size_t imports = 0;
    g_autoptr(GPtrArray) scripts = g_ptr_array_new();
    for (guint i = 0; i < fetches->list->len; i++) {
        Fetch *fetch = fetches->list->pdata[i];
        if (is_type(fetch->request, "Script"))
            g_ptr_array_add(scripts, (void *)fetch->request);
        fetch->file = manifest ? manifest_file(manifest, fetch->path) : NULL;
        if (fetch->file) {
            link_imports(fetches, fetch->links[LINK_STATIC], fetch->file->imports);
            link_imports(fetches, fetch->links[LINK_DYNAMIC], fetch->file->dynamic_imports);
            imports += fetch->file->imports->len + fetch->file->dynamic_imports->len;
            continue;
        }
        const char *url = find_cause(fetches, scripts, fetch), *path = url ? g_hash_table_lookup(located, url) : NULL;
        Fetch *initiator = path ? g_hash_table_lookup(fetches->by_path, path) : NULL;
        if (initiator)
            g_ptr_array_add(initiator->links[LINK_INITIATOR], fetch);
    }
    return imports;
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
    if (!fetch->file && !names_a_file(fetch) && fetch->parents[search->kind]->is_in_html)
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

const RunRequest *fetches_find_doubt(const Fetches *fetches, double paint_ms, double threshold_ms, bool with_others)
{
    double latest_ms = fmax(boot_ms(fetches), fetches->first_script_ms) + threshold_ms;
    for (guint i = 0; i < fetches->list->len; i++) {
        const Fetch *fetch = fetches->list->pdata[i];
        const RunRequest *request = fetch->request;
        if (!fetch->is_in_html && !fetch->ancestor && request->start_ms > latest_ms && request->end_ms <= paint_ms &&
            (is_type(request, "Script") || is_type(request, "Stylesheet")))
            return request;
    }
    for (guint i = 0; with_others && i < fetches->others->len; i++) {
        const RunRequest *request = fetches->others->pdata[i];
        if (request->start_ms > latest_ms && request->end_ms <= paint_ms)
            return request;
    }
    return NULL;
}
