#include "harness/replay/answers.h"

#include "archives/request.h"

#include <string.h>

typedef struct {
    const Archive *archive;
    const Load *load;
    GHashTable *by_key; /* request_key -> GPtrArray of LoadRequest *, by start */
} Requests;

/* Chrome asks for an icon on its own account, and no build is to blame if there is none. */
static bool is_chromes_own(const Miss *miss, const LoadRequest *request)
{
    return g_str_has_suffix(miss->url, "/favicon.ico") && (!request || g_strcmp0(request->type, "Other") == 0);
}

/* Every load bypasses it, so no paint waits for it. */
static bool is_service_worker(const Miss *miss, const Load *load)
{
    return g_ptr_array_find_with_equal_func(load->service_workers, miss->url, g_str_equal, NULL);
}

static bool names_operation(const LoadRequest *request, const char *operation)
{
    size_t size = 0;
    const void *body = request->request_body ? g_bytes_get_data(request->request_body, &size) : NULL;
    return operation && body && memmem(body, size, operation, strlen(operation));
}

/* Recorded and unrecorded operations may share a URL. Of `alike`, which may be NULL, the first that fits best. */
static const LoadRequest *likeliest(const GPtrArray *alike, const Miss *miss, bool failed)
{
    const LoadRequest *best = NULL;
    int best_fit = -1;
    for (guint i = 0; alike && i < alike->len; i++) {
        const LoadRequest *request = alike->pdata[i];
        int fit = 2 * (failed == (request->status == 404 || request->status == 0)) +
                  names_operation(request, miss->operation);
        if (fit > best_fit) {
            best = request;
            best_fit = fit;
        }
    }
    return best;
}

static void add_unrecorded(GPtrArray *list, const Requests *requests, const GPtrArray *misses, bool failed)
{
    const Archive *archive = requests->archive;
    for (guint i = 0; i < misses->len; i++) {
        const Miss *miss = misses->pdata[i];
        g_autofree char *key = request_key(archive, miss->method, miss->url);
        const LoadRequest *request = likeliest(g_hash_table_lookup(requests->by_key, key), miss, failed);
        if (failed && (is_chromes_own(miss, request) || is_service_worker(miss, requests->load)))
            continue;
        Unrecorded unrecorded = {
            .key = g_strjoin(" ", key, miss->operation, NULL),
            .method = g_strdup(miss->method),
            .url = request_scrub_url(archive, miss->url),
            .operation = g_strdup(miss->operation),
            .nearest_method = g_strdup(miss->nearest_method),
            .nearest_url = g_strdup(miss->nearest_url),
            .difference = g_strdup(miss->difference),
            .before_lcp = request && request->start_ms < requests->load->lcp_ms,
        };
        g_ptr_array_add(list, g_memdup2(&unrecorded, sizeof unrecorded));
    }
}

Sample *answers_sample(const Archive *archive, const Load *load, const ServerLog *log)
{
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < load->requests->len; i++) {
        LoadRequest *request = load->requests->pdata[i];
        g_autofree char *key = request_key(archive, request->method, request->url);
        if (!g_hash_table_contains(by_key, key))
            g_hash_table_insert(by_key, g_strdup(key), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_key, key), request);
    }
    const Requests requests = {archive, load, by_key};
    Sample *sample = sample_new(archive, load);
    add_unrecorded(sample->unrecorded, &requests, log->misses, true);
    add_unrecorded(sample->stubbed, &requests, log->stubbed, false);
    add_unrecorded(sample->synthesised, &requests, log->synthesised, false);
    if (log->meter)
        meter_read(log->meter, load->origin_us, SAMPLE_TRAFFIC_MS, sample->traffic);
    sample->compressed = log->compressed;
    sample->disturbance = (Disturbance){log->timers, log->late_timers, log->worst_late_us, load->spare_cores};
    return sample;
}
