#include "proxy/tally.h"

#include "proxy/site_request.h"

enum { MOST_LISTED = 1000, MOST_KEPT_BYTES = 16 << 20 };

/* A miss, with a copy of its request. */
typedef struct {
    Miss *miss;
    SiteRequest *request;
} Unexplained;

struct Tally {
    Site *site;
    ServerLog *log;
    GHashTable *listed;
    GArray *unexplained;
    size_t kept_bytes;
};

Tally *tally_new(Site *site, ServerLog *log)
{
    Tally *tally = g_new(Tally, 1);
    *tally = (Tally){.site = site,
                     .log = log,
                     .listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .unexplained = g_array_new(FALSE, FALSE, sizeof(Unexplained))};
    return tally;
}

static void keep_request(Tally *tally, Miss *miss, const SiteRequest *request)
{
    size_t size = request->body ? g_bytes_get_size(request->body) : 0;
    if (tally->kept_bytes + size > MOST_KEPT_BYTES)
        return;
    tally->kept_bytes += size;
    Unexplained kept = {miss, site_request_copy(request)};
    g_array_append_val(tally->unexplained, kept);
}

/* The miss that `list` now has for the request; NULL if it had one already, or is full. */
static Miss *list_once(Tally *tally, GPtrArray *list, const SiteRequest *request, Source source)
{
    if (list->len == MOST_LISTED)
        return NULL;
    g_autoptr(Miss) miss = miss_new(request);
    char *key = g_strdup_printf("%d %s %s %s", source, miss->method, miss->url, miss->operation ? miss->operation : "");
    if (!g_hash_table_add(tally->listed, key))
        return NULL;
    g_ptr_array_add(list, miss);
    return g_steal_pointer(&miss);
}

void tally_add(Tally *tally, const SiteRequest *request, const SiteResponse *response)
{
    ServerLog *log = tally->log;
    Source source = response->source;
    log->answers[source]++;
    log->compressed |= response->compressed_now;
    log->dist_code += request->fetch_dest ? source == SOURCE_DIST && (g_str_equal(request->fetch_dest, "script") ||
                                                                      g_str_equal(request->fetch_dest, "style"))
                                          : response->is_code;
    request = response->masked ? response->masked : request;
    if (response->problem && !log->problem)
        log->problem = g_strdup(response->problem);
    if (source == SOURCE_STUB || source == SOURCE_SYNTHESISED)
        list_once(tally, source == SOURCE_STUB ? log->stubbed : log->synthesised, request, source);
    Miss *miss = source == SOURCE_MISS && !response->problem ? list_once(tally, log->misses, request, source) : NULL;
    if (miss)
        keep_request(tally, miss, request);
}

void tally_add_misses(Tally *tally, const GPtrArray *misses)
{
    for (guint i = 0; i < misses->len; i++) {
        const Miss *miss = misses->pdata[i];
        Miss copy = {g_strdup(miss->method),         g_strdup(miss->url),         g_strdup(miss->operation),
                     g_strdup(miss->nearest_method), g_strdup(miss->nearest_url), g_strdup(miss->difference)};
        g_ptr_array_add(tally->log->misses, g_memdup2(&copy, sizeof copy));
    }
}

void tally_finish(Tally *tally)
{
    for (guint i = 0; i < tally->unexplained->len; i++) {
        Unexplained *kept = &g_array_index(tally->unexplained, Unexplained, i);
        miss_explain(kept->miss, tally->site, kept->request);
        site_request_free(kept->request);
    }
    g_array_unref(tally->unexplained);
    g_hash_table_unref(tally->listed);
    g_free(tally);
}
