#include "proxy/miss.h"

#include "archives/operation.h"
#include "archives/request.h"
#include "proxy/difference.h"
#include "proxy/site_request.h"

#include <string.h>

/* Every entry gets a glance at its URL. Only so many, with so much in them, are then taken apart. */
enum { MOST_COMPARED = 500, MOST_COMPARED_BYTES = 2 * 1000 * 1000, FIELD_BYTES = 50 };

static char *operation_of(const SiteRequest *request)
{
    g_autoptr(GArray) in_body = request_body_fields(request->content_type, request->body);
    char *label = operation_label(in_body);
    const char *query = strchr(request->path, '?');
    if (label || !query)
        return label;
    g_autoptr(GArray) in_query = request_form_fields(query + 1);
    return operation_label(in_query);
}

Miss *miss_new(const SiteRequest *request)
{
    Miss *miss = g_new0(Miss, 1);
    miss->method = g_strdup(request->method);
    miss->url = site_request_url(request);
    miss->operation = operation_of(request);
    return miss;
}

void miss_free(Miss *miss)
{
    if (!miss)
        return;
    char *texts[] = {miss->method,         miss->url,         miss->operation,
                     miss->nearest_method, miss->nearest_url, miss->difference};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(miss);
}

typedef struct {
    const char *start;
    size_t length;
} Span;

typedef struct {
    Span origin, path, query;
} Address;

static Address address_of(const char *url)
{
    const char *slashes = strstr(url, "//"), *host = slashes ? slashes + 2 : url;
    const char *path = host + strcspn(host, "/?"), *query = path + strcspn(path, "?");
    return (Address){{url, (size_t)(path - url)}, {path, (size_t)(query - path)}, {query, strlen(query)}};
}

/* From 0 to 1: how much of the longer text the two share at their starts and ends. A changed hash, id or version
 * leaves both as they were. */
static double likeness(Span a, Span b)
{
    size_t shorter = MIN(a.length, b.length), head = 0, tail = 0;
    while (head < shorter && a.start[head] == b.start[head])
        head++;
    while (head + tail < shorter && a.start[a.length - 1 - tail] == b.start[b.length - 1 - tail])
        tail++;
    return a.length + b.length ? (double)(head + tail) / (double)MAX(a.length, b.length) : 1;
}

static bool is_same(Span a, Span b)
{
    return a.length == b.length && memcmp(a.start, b.start, a.length) == 0;
}

/* 0 for one that is no help to name. The same endpoint beats all others. */
static double endpoint_likeness(const Address *asked, const Address *recorded)
{
    double path = likeness(asked->path, recorded->path);
    if (is_same(asked->origin, recorded->origin))
        return path >= 0.4 ? 1 + path : 0;
    return path >= 0.8 && asked->path.length > 1 ? path + 0.9 * likeness(asked->origin, recorded->origin) : 0;
}

typedef struct {
    const Entry *entry;
    double rank;
} Candidate;

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    return (a->rank < b->rank) - (a->rank > b->rank);
}

/* The entries of the most alike endpoints, those with the request's method and a like query first. */
static GArray *find_candidates(const Archive *archive, const char *method, const Address *asked)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    double best = 0;
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        Address recorded = address_of(entry->url);
        double alike = endpoint_likeness(asked, &recorded);
        if (alike > best)
            g_array_set_size(candidates, 0);
        best = MAX(best, alike);
        if (alike <= 0 || alike < best)
            continue;
        Candidate candidate = {entry, g_str_equal(entry->method, method) + likeness(asked->query, recorded.query)};
        g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, compare_candidates);
    return candidates;
}

static const Entry *choose_nearest(const Difference *difference, const GArray *candidates)
{
    const Entry *nearest = NULL;
    guint least = G_MAXUINT;
    size_t spent_bytes = 0;
    for (guint i = 0; i < MIN(candidates->len, MOST_COMPARED) && spent_bytes < MOST_COMPARED_BYTES; i++) {
        const Entry *entry = g_array_index(candidates, Candidate, i).entry;
        guint cost = difference_measure(difference, entry, NULL);
        spent_bytes += strlen(entry->url) + entry->request_fields->len * FIELD_BYTES;
        if (cost < least) {
            least = cost;
            nearest = entry;
        }
    }
    return nearest;
}

static char *describe(const Difference *difference, const Address *asked, const Entry *nearest)
{
    g_autoptr(GPtrArray) clauses = g_ptr_array_new_with_free_func(g_free);
    Address recorded = address_of(nearest->url);
    if (!is_same(asked->origin, recorded.origin))
        g_ptr_array_add(clauses, g_strdup("the origin differs"));
    if (!is_same(asked->path, recorded.path))
        g_ptr_array_add(clauses, g_strdup("the path differs"));
    difference_measure(difference, nearest, clauses);
    if (!clauses->len)
        return g_strdup(nearest->build_path ? "it is a file of the recorded build that this dist lacks"
                                            : "a value is repeated or encoded in another way");
    g_ptr_array_add(clauses, NULL);
    return g_strjoinv("; ", (char **)clauses->pdata);
}

void miss_explain(Miss *miss, Site *site, const SiteRequest *request)
{
    miss_explain_from(miss, site_archive(site), request);
}

void miss_explain_from(Miss *miss, const Archive *archive, const SiteRequest *request)
{
    if (!archive || miss->nearest_url)
        return;
    g_autofree char *url = request_scrub_url(archive, miss->url);
    Address asked = address_of(url);
    g_autoptr(GArray) candidates = find_candidates(archive, request->method, &asked);
    g_autoptr(Difference) difference = difference_new(archive, request);
    const Entry *nearest = choose_nearest(difference, candidates);
    if (!nearest)
        return;
    miss->nearest_method = g_strdup(nearest->method);
    miss->nearest_url = request_scrub_url(archive, nearest->url);
    miss->difference = describe(difference, &asked, nearest);
}
