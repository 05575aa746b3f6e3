#include "recorder/timings.h"

#include "archives/request.h"
#include "base/samples.h"
#include "base/url.h"

#include <math.h>

typedef struct {
    const LoadRequest *request;
    ServerTimes times;
} Sample;

/* The requests with one key. */
typedef struct {
    GPtrArray *occurrences; /* GArray of Sample, one from each run that got so far */
    guint answered_runs;
    guint run, count_in_run; /* while indexing */
    bool answered_in_run;
} Calls;

struct Timings {
    const Capture *capture;
    GHashTable *calls;    /* key to Calls * */
    GHashTable *usual_ms; /* origin to double *: its median server time */
};

static void free_calls(void *data)
{
    g_ptr_array_unref(((Calls *)data)->occurrences);
    g_free(data);
}

static void add_sample(Timings *timings, const char *key, guint run, Sample sample)
{
    Calls *calls = g_hash_table_lookup(timings->calls, key);
    if (!calls) {
        calls = g_new0(Calls, 1);
        calls->occurrences = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
        g_hash_table_insert(timings->calls, g_strdup(key), calls);
    }
    if (calls->run != run)
        *calls = (Calls){.occurrences = calls->occurrences, .answered_runs = calls->answered_runs, .run = run};
    if (calls->count_in_run == calls->occurrences->len)
        g_ptr_array_add(calls->occurrences, g_array_new(FALSE, FALSE, sizeof(Sample)));
    g_array_append_val(calls->occurrences->pdata[calls->count_in_run++], sample);
    if (sample.request->status && !sample.request->failure && !calls->answered_in_run) {
        calls->answered_in_run = true;
        calls->answered_runs++;
    }
}

static void add_to_origin(GHashTable *by_origin, const Sample *sample)
{
    g_autofree char *origin = url_origin(sample->request->url);
    GArray *samples = g_hash_table_lookup(by_origin, origin);
    if (!samples)
        g_hash_table_insert(by_origin, g_steal_pointer(&origin), samples = samples_new());
    samples_add(samples, sample->times.server_ms);
}

static void keep_median(void *origin, void *samples, void *usual_ms)
{
    g_hash_table_insert(usual_ms, g_strdup(origin), g_memdup2(&(double){samples_median(samples)}, sizeof(double)));
}

Timings *timings_new(const Archive *archive, const Capture *capture)
{
    Timings *timings = g_new(Timings, 1);
    timings->capture = capture;
    timings->calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_calls);
    timings->usual_ms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) by_origin =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (guint run = 0; run < capture->runs->len; run++) {
        const GPtrArray *requests = ((const Load *)capture->runs->pdata[run])->requests;
        const GArray *times = capture->server_times->pdata[run];
        for (guint i = 0; i < requests->len; i++) {
            Sample sample = {requests->pdata[i], g_array_index(times, ServerTimes, i)};
            if (!capture_reaches_server(sample.request))
                continue;
            g_autofree char *key = request_key(archive, sample.request->method, sample.request->url);
            add_sample(timings, key, run, sample);
            add_to_origin(by_origin, &sample);
        }
    }
    g_hash_table_foreach(by_origin, keep_median, timings->usual_ms);
    return timings;
}

void timings_free(Timings *timings)
{
    if (!timings)
        return;
    g_hash_table_unref(timings->calls);
    g_hash_table_unref(timings->usual_ms);
    g_free(timings);
}

bool timings_usually_answered(const Timings *timings, const char *key)
{
    const Calls *calls = g_hash_table_lookup(timings->calls, key);
    return calls && 2 * calls->answered_runs >= timings->capture->runs->len;
}

static double server_ms(const Sample *sample)
{
    return sample->times.server_ms;
}

static double failure_ms(const Sample *sample)
{
    const LoadRequest *request = sample->request;
    return request->failure ? request->end_ms - (isnan(request->sent_ms) ? request->start_ms : request->sent_ms) : NAN;
}

static double header_bytes(const Sample *sample)
{
    return sample->request->header_bytes ? (double)sample->request->header_bytes : NAN;
}

static double encoded_bytes(const Sample *sample)
{
    const LoadRequest *request = sample->request;
    if (request->failure)
        return NAN;
    if (sample->times.encoded_bytes >= 0)
        return (double)sample->times.encoded_bytes;
    return request->transfer_bytes > request->header_bytes ? (double)(request->transfer_bytes - request->header_bytes)
                                                           : NAN;
}

/* The median over `samples`, which may be NULL; else `otherwise`; else 0. */
static double median_of(const GArray *samples, double (*measure)(const Sample *), double otherwise)
{
    g_autoptr(GArray) values = samples_new();
    for (guint i = 0; samples && i < samples->len; i++)
        samples_add(values, measure(&g_array_index(samples, Sample, i)));
    return fmax(values->len ? samples_median(values) : otherwise, 0);
}

static int by_last_pause(const void *left, const void *right)
{
    const GArray *a = *(const GArray *const *)left, *b = *(const GArray *const *)right;
    double a_ms = g_array_index(a, Pause, a->len - 1).at_ms, b_ms = g_array_index(b, Pause, b->len - 1).at_ms;
    return (a_ms > b_ms) - (a_ms < b_ms);
}

static void fill_pauses(const GArray *samples, Entry *entry)
{
    g_autoptr(GPtrArray) paused = g_ptr_array_new();
    for (guint i = 0; i < samples->len; i++) {
        const GArray *pauses = g_array_index(samples, Sample, i).times.pauses;
        if (pauses && pauses->len)
            g_ptr_array_add(paused, (void *)pauses);
    }
    if (2 * paused->len < samples->len)
        return;
    g_ptr_array_sort(paused, by_last_pause);
    const GArray *median = paused->pdata[(paused->len - 1) / 2];
    Pause last = {0};
    for (guint i = 0; i < median->len; i++) {
        /* That run's body may have been longer than the one that is kept. */
        Pause pause = g_array_index(median, Pause, i);
        last.offset_bytes = CLAMP(pause.offset_bytes, last.offset_bytes, entry->body_bytes - 1);
        last.at_ms = fmax(pause.at_ms, last.at_ms);
        g_array_append_val(entry->pauses, last);
    }
}

void timings_fill_entry(const Timings *timings, const char *key, guint occurrence, const LoadRequest *request,
                        Entry *entry)
{
    const Calls *calls = g_hash_table_lookup(timings->calls, key);
    const GArray *samples = calls ? calls->occurrences->pdata[MIN(occurrence, calls->occurrences->len - 1)] : NULL;
    if (entry->status == 0) {
        /* A long poll that was never answered must not fail at once: the page would ask again without end. */
        entry->server_ms = request->failure ? median_of(samples, failure_ms, 0) : LOAD_TIMEOUT_MS;
        return;
    }
    /* The body load's own sizes are good, but its times are not. */
    Sample own = {request, {.encoded_bytes = -1}};
    g_autofree char *origin = url_origin(request->url);
    const double *usual_ms = g_hash_table_lookup(timings->usual_ms, origin);
    entry->server_ms = median_of(samples, server_ms, usual_ms ? *usual_ms : 0);
    entry->header_bytes = (uint32_t)median_of(samples, header_bytes, header_bytes(&own));
    if (!entry->body || entry->body_bytes == 0)
        return;
    entry->encoded_bytes = (uint64_t)median_of(samples, encoded_bytes, encoded_bytes(&own));
    if (!entry->encoded_bytes && !entry->encoding)
        entry->encoded_bytes = entry->body_bytes;
    if (samples)
        fill_pauses(samples, entry);
}

static bool looks_static(const Entry *entry, const char *root)
{
    static const char *const types[] = {"Script", "Stylesheet", "Font", "Image", NULL};
    return entry->status == 200 && g_str_equal(entry->method, "GET") && entry->type &&
           g_strv_contains(types, entry->type) && g_str_has_prefix(entry->url, root);
}

static void add_static_samples(const Calls *calls, GArray *idle_ms, double *least_ms)
{
    for (guint i = 0; i < calls->occurrences->len; i++) {
        const GArray *samples = calls->occurrences->pdata[i];
        for (guint k = 0; k < samples->len; k++) {
            const ServerTimes *times = &g_array_index(samples, Sample, k).times;
            if (times->idle)
                samples_add(idle_ms, times->server_ms);
            *least_ms = fmin(*least_ms, times->server_ms);
        }
    }
}

void timings_fill_static(const Timings *timings, Archive *archive)
{
    bool has_build_files = false;
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        has_build_files |= entry->build_path && !entry->is_page;
    }
    g_autofree char *root = capture_root(timings->capture->bodies);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    double least_ms = NAN;
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        if (entry->is_page || !(has_build_files ? entry->build_path != NULL : looks_static(entry, root)))
            continue;
        g_autofree char *key = request_key(archive, entry->method, entry->url);
        Calls *calls = g_hash_table_lookup(timings->calls, key);
        if (calls && g_hash_table_add(taken, calls))
            add_static_samples(calls, archive->static_server_ms, &least_ms);
    }
    if (archive->static_server_ms->len == 0)
        samples_add(archive->static_server_ms, least_ms);
}
