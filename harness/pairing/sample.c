#include "harness/pairing/sample.h"

#include "archives/request.h"
#include "base/url.h"
#include "harness/pairing/chain.h"
#include "recorder/capture.h"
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

const Unrecorded *unrecorded_worst(const GPtrArray *requests)
{
    for (guint i = 0; i < requests->len; i++)
        if (((const Unrecorded *)requests->pdata[i])->before_lcp)
            return requests->pdata[i];
    return requests->len ? requests->pdata[0] : NULL;
}

char *unrecorded_name(const Unrecorded *request)
{
    if (request->operation)
        return g_strdup_printf("%s %s (%s)", request->method, request->url, request->operation);
    return g_strjoin(" ", request->method, request->url, NULL);
}

static void free_unrecorded(void *data)
{
    Unrecorded *request = data;
    char *texts[] = {request->key,       request->method,         request->url,
                     request->operation, request->nearest_method, request->nearest_url,
                     request->difference};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(request);
}

static bool brings(const RunRequest *request, const char *url)
{
    return (request->status / 100 == 2 || request->status == 304) && g_str_equal(request->method, "GET") &&
           g_str_equal(request->url, url);
}

/* Only a URL that `run` has, so that it hides all that the run's URLs hide. */
static char *find_lcp_url(const Archive *archive, const Load *load, const Run *run)
{
    g_autofree char *wanted = load->lcp_url ? request_scrub_url(archive, load->lcp_url) : NULL;
    for (guint i = 0; wanted && i < run->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        const RunRequest *kept = &g_array_index(run->requests, RunRequest, i);
        if (brings(kept, wanted))
            return g_steal_pointer(&wanted);
        bool redirects = kept->status / 100 == 3 && g_str_equal(kept->url, wanted);
        const char *location = redirects ? capture_header(request, "location") : NULL;
        g_autofree char *next = location ? url_resolve(request->url, location) : NULL;
        if (next) {
            g_free(wanted);
            wanted = request_scrub_url(archive, next);
        }
    }
    return NULL;
}

static void clear_detail(void *detail)
{
    g_clear_pointer(&((RequestDetail *)detail)->priority_changes, g_array_unref);
}

static GArray *keep_details(const Load *load)
{
    GArray *details = g_array_sized_new(FALSE, FALSE, sizeof(RequestDetail), load->requests->len);
    g_array_set_clear_func(details, clear_detail);
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        RequestDetail detail = {
            .initiator_type = g_intern_string(request->initiator_type),
            .initial_priority = g_intern_string(request->initial_priority),
            .initiator_line = request->initiator_line,
            .initiator_column = request->initiator_column,
            .priority_changes = request->priority_changes ? g_array_ref(request->priority_changes) : NULL,
            .blocking = request->blocking,
        };
        g_array_append_val(details, detail);
    }
    return details;
}

Sample *sample_new(const Archive *archive, const Load *load)
{
    Sample *sample = g_new0(Sample, 1);
    measure(sample, load);
    sample->run = waterfall_from_load(archive, load);
    sample->lcp_url = find_lcp_url(archive, load, sample->run);
    sample->lcp_size = load->lcp_size;
    sample->lcp_replaced = load->lcp_replaced;
    sample->chain = chain_find(load, sample->run);
    sample->final_url = request_scrub_reference(archive, load->final_url);
    for (PlaceLevel level = 0; level < PLACE_LEVELS; level++)
        sample->places[level] = place_key(archive, load->final_url, level);
    sample->errors = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < load->errors->len; i++)
        g_ptr_array_add(sample->errors, g_strdup(load->errors->pdata[i]));
    sample->last_paint_ignored = load->last_paint_ignored;
    sample->has_service_worker = load->has_service_worker;
    sample->gate_is_named = archive->gate != NULL;
    sample->details = keep_details(load);
    sample->long_tasks = g_array_ref(load->long_tasks);
    sample->ready = g_strdupv(load->ready);
    sample->failed = g_array_new(FALSE, FALSE, sizeof(guint));
    sample->traffic = g_array_new(FALSE, TRUE, sizeof(double));
    sample->disturbance.spare_cores = load->spare_cores;
    sample->unrecorded = g_ptr_array_new_with_free_func(free_unrecorded);
    sample->stubbed = g_ptr_array_new_with_free_func(free_unrecorded);
    sample->synthesised = g_ptr_array_new_with_free_func(free_unrecorded);
    return sample;
}

void sample_free(Sample *sample)
{
    if (!sample)
        return;
    run_free(sample->run);
    g_array_unref(sample->chain);
    g_array_unref(sample->failed);
    g_array_unref(sample->traffic);
    g_clear_pointer(&sample->details, g_array_unref);
    g_clear_pointer(&sample->long_tasks, g_array_unref);
    g_strfreev(sample->ready);
    g_clear_pointer(&sample->playing, playing_free);
    g_free(sample->renderer);
    g_free(sample->lcp_url);
    g_free(sample->final_url);
    for (PlaceLevel level = 0; level < PLACE_LEVELS; level++)
        g_free(sample->places[level]);
    g_ptr_array_unref(sample->errors);
    g_ptr_array_unref(sample->unrecorded);
    g_ptr_array_unref(sample->stubbed);
    g_ptr_array_unref(sample->synthesised);
    g_free(sample);
}

const RunRequest *sample_link(const Sample *sample, guint place)
{
    return &g_array_index(sample->run->requests, RunRequest, g_array_index(sample->chain, guint, place));
}

const RunRequest *sample_lcp_request(const Sample *sample)
{
    for (guint i = 0; sample->lcp_url && i < sample->run->requests->len; i++)
        if (brings(&g_array_index(sample->run->requests, RunRequest, i), sample->lcp_url))
            return &g_array_index(sample->run->requests, RunRequest, i);
    return NULL;
}
