#include "harness/replay/sample.h"

#include "archives/request.h"
#include "recorder/waterfall.h"

const char *metric_id(Metric metric)
{
    static const char *const ids[METRIC_COUNT] = {"runtime.lcp_ms",         "runtime.lcp_p75_ms",      "runtime.fcp_ms",
                                                  "runtime.ttfb_ms",        "runtime.load_ms",         "runtime.cls",
                                                  "runtime.transfer_bytes", "runtime.js_request_count"};
    return ids[metric];
}

char *disturbance_reason(const Disturbance *disturbance, guint cores)
{
    const int64_t most_late_us = 25000;
    if (disturbance->worst_late_us > most_late_us)
        return g_strdup_printf("the server ran %.0f ms late", (double)disturbance->worst_late_us / 1000);
    return load_starvation(disturbance->spare_cores, cores);
}

static void measure(Sample *sample, const Load *load)
{
    double *metrics = sample->metrics;
    metrics[METRIC_LCP] = metrics[METRIC_LCP_P75] = load->lcp_ms;
    metrics[METRIC_FCP] = load->fcp_ms;
    metrics[METRIC_TTFB] = load->ttfb_ms;
    metrics[METRIC_LOAD] = load->load_ms;
    metrics[METRIC_CLS] = load->cls;
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        metrics[METRIC_TRANSFER] += (double)request->transfer_bytes;
        metrics[METRIC_SCRIPTS] += !request->blocked && g_strcmp0(request->type, "Script") == 0;
    }
}

static void free_unrecorded(void *data)
{
    Unrecorded *unrecorded = data;
    g_free(unrecorded->key);
    g_free(unrecorded->method);
    g_free(unrecorded->url);
    g_free(unrecorded);
}

/* Chrome asks for an icon on its own account, and no build is to blame if there is none. */
static bool is_chromes_own(const Miss *miss, const LoadRequest *request)
{
    return g_str_has_suffix(miss->url, "/favicon.ico") && (!request || g_strcmp0(request->type, "Other") == 0);
}

static void list_unrecorded(Sample *sample, const Archive *archive, const Load *load, const ServerLog *log)
{
    g_autoptr(GHashTable) earliest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = load->requests->len; i-- > 0;) {
        LoadRequest *request = load->requests->pdata[i];
        g_hash_table_insert(earliest, request_key(archive, request->method, request->url), request);
    }
    for (guint i = 0; i < log->misses->len; i++) {
        const Miss *miss = log->misses->pdata[i];
        g_autofree char *key = request_key(archive, miss->method, miss->url);
        const LoadRequest *request = g_hash_table_lookup(earliest, key);
        if (is_chromes_own(miss, request))
            continue;
        Unrecorded unrecorded = {g_steal_pointer(&key), g_strdup(miss->method), request_scrub_url(archive, miss->url),
                                 request && request->start_ms < load->lcp_ms};
        g_ptr_array_add(sample->unrecorded, g_memdup2(&unrecorded, sizeof unrecorded));
    }
}

Sample *sample_new(const Archive *archive, const Load *load, const ServerLog *log)
{
    Sample *sample = g_new0(Sample, 1);
    measure(sample, load);
    sample->run = waterfall_from_load(archive, load);
    sample->final_url = request_scrub_url(archive, load->final_url);
    sample->errors = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < load->errors->len; i++)
        g_ptr_array_add(sample->errors, g_strdup(load->errors->pdata[i]));
    sample->unrecorded = g_ptr_array_new_with_free_func(free_unrecorded);
    list_unrecorded(sample, archive, load, log);
    sample->compressed = log->compressed;
    sample->disturbance = (Disturbance){log->timers, log->late_timers, log->worst_late_us, load->spare_cores};
    return sample;
}

void sample_free(Sample *sample)
{
    if (!sample)
        return;
    run_free(sample->run);
    g_free(sample->final_url);
    g_ptr_array_unref(sample->errors);
    g_ptr_array_unref(sample->unrecorded);
    g_free(sample);
}
