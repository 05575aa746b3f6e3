#include "recorder/timings.h"

#include "archives/request.h"
#include "base/samples.h"
#include "base/url.h"
#include "recorder/pauses.h"

#include <math.h>
#include <string.h>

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
    const CallKeys *keys;
    GHashTable *samples;  /* LoadRequest * to the GArray of Sample of its like, or NULL */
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

/* The key of a request among those that only a range or the size of a body tells from it; NULL if it has neither. */
static char *narrow_key(const char *key, const LoadRequest *request, uint64_t upload_bytes)
{
    const char *range = request->status == 206 ? capture_header(request, "content-range") : NULL;
    if (range)
        return g_strdup_printf("%s\n%.*s", key, (int)strcspn(range, "-"), range);
    return upload_bytes ? g_strdup_printf("%s\n%" G_GUINT64_FORMAT, key, upload_bytes) : NULL;
}

/* Those of the next request with `key`, which is counted in `counts`; NULL if no run made any. */
static GArray *next_samples(const Timings *timings, GHashTable *counts, const char *key)
{
    Calls *calls = key ? g_hash_table_lookup(timings->calls, key) : NULL;
    if (!calls)
        return NULL;
    guint occurrence = GPOINTER_TO_UINT(g_hash_table_lookup(counts, calls));
    g_hash_table_insert(counts, calls, GUINT_TO_POINTER(occurrence + 1));
    return calls->occurrences->pdata[MIN(occurrence, calls->occurrences->len - 1)];
}

static void pair_with_samples(Timings *timings, const Load *load)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < load->requests->len; i++) {
        LoadRequest *request = load->requests->pdata[i];
        const char *key = call_key(timings->keys, request);
        if (!key)
            continue;
        g_autofree char *narrow =
            narrow_key(key, request, request->request_body ? g_bytes_get_size(request->request_body) : 0);
        GArray *by_order = next_samples(timings, counts, key), *closer = next_samples(timings, counts, narrow);
        g_hash_table_insert(timings->samples, request, closer ? closer : by_order);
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

Timings *timings_new(const Capture *capture, const CallKeys *keys)
{
    Timings *timings = g_new(Timings, 1);
    timings->capture = capture;
    timings->keys = keys;
    timings->samples = g_hash_table_new(NULL, NULL);
    timings->calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_calls);
    timings->usual_ms = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) by_origin =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (guint run = 0; run < capture->runs->len; run++) {
        const GPtrArray *requests = ((const Load *)capture->runs->pdata[run])->requests;
        const GArray *times = capture->server_times->pdata[run];
        for (guint i = 0; i < requests->len; i++) {
            Sample sample = {requests->pdata[i], g_array_index(times, ServerTimes, i)};
            const char *key = call_key(keys, sample.request);
            if (!key)
                continue;
            add_sample(timings, key, run, sample);
            g_autofree char *narrow =
                narrow_key(key, sample.request, sample.request->request_body ? 0 : sample.times.upload_bytes);
            if (narrow)
                add_sample(timings, narrow, run, sample);
            add_to_origin(by_origin, &sample);
        }
    }
    g_hash_table_foreach(by_origin, keep_median, timings->usual_ms);
    pair_with_samples(timings, capture->bodies);
    /* A preflight may be taken from a timing run. */
    for (guint run = 0; run < capture->runs->len; run++)
        pair_with_samples(timings, capture->runs->pdata[run]);
    return timings;
}

void timings_free(Timings *timings)
{
    if (!timings)
        return;
    g_hash_table_unref(timings->samples);
    g_hash_table_unref(timings->calls);
    g_hash_table_unref(timings->usual_ms);
    g_free(timings);
}

bool timings_usually_answered(const Timings *timings, const char *key)
{
    const Calls *calls = g_hash_table_lookup(timings->calls, key);
    return calls && 2 * calls->answered_runs >= timings->capture->runs->len;
}

bool timings_usually_got_further(const Timings *timings, const LoadRequest *request)
{
    const GArray *samples = g_hash_table_lookup(timings->samples, request);
    guint further = 0;
    for (guint i = 0; samples && i < samples->len; i++) {
        const Sample *sample = &g_array_index(samples, Sample, i);
        /* An event stream that ends is opened again, so its end is no part of what it says. */
        bool ended = !isnan(sample->request->end_ms) && !sample->request->failure && !capture_is_event_stream(request);
        further += ended || (sample->times.decoded_bytes && !g_bytes_get_size(request->body));
    }
    return 2 * further > timings->capture->runs->len;
}

static double hints_ms(const Sample *sample)
{
    return sample->request->hints ? sample->times.hints_ms : NAN;
}

static double compression(const Sample *sample)
{
    const ServerTimes *times = &sample->times;
    return times->encoded_bytes > 0 && times->decoded_bytes
               ? (double)times->encoded_bytes / (double)times->decoded_bytes
               : NAN;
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

static guint count_pauses(const Sample *sample)
{
    return sample->times.pauses ? sample->times.pauses->len : 0;
}

static const Pause *pause_at(const Sample *sample, guint index)
{
    return &g_array_index(sample->times.pauses, Pause, index);
}

static int by_last_pause(const void *left, const void *right)
{
    const Sample *a = *(const Sample *const *)left, *b = *(const Sample *const *)right;
    double a_ms = pause_at(a, count_pauses(a) - 1)->at_ms, b_ms = pause_at(b, count_pauses(b) - 1)->at_ms;
    return (a_ms > b_ms) - (a_ms < b_ms);
}

/* Those of `usual`, each at its median time over the runs that had it in the same place. */
static GArray *median_pauses(const GPtrArray *paused, const Sample *usual)
{
    GArray *pauses = g_array_new(FALSE, FALSE, sizeof(Pause));
    for (guint k = 0; k < count_pauses(usual); k++) {
        Pause pause = *pause_at(usual, k);
        g_autoptr(GArray) times_ms = samples_new();
        for (guint i = 0; i < paused->len; i++)
            if (k < count_pauses(paused->pdata[i]) && pause_at(paused->pdata[i], k)->offset_bytes == pause.offset_bytes)
                samples_add(times_ms, pause_at(paused->pdata[i], k)->at_ms);
        pause.at_ms = samples_median(times_ms);
        g_array_append_val(pauses, pause);
    }
    return pauses;
}

static double decoded_bytes(const Sample *sample)
{
    return (double)sample->times.decoded_bytes;
}

static void fill_pauses(const GArray *samples, GBytes *body, Entry *entry)
{
    g_autoptr(GPtrArray) paused = g_ptr_array_new();
    for (guint i = 0; i < samples->len; i++)
        if (count_pauses(&g_array_index(samples, Sample, i)))
            g_ptr_array_add(paused, &g_array_index(samples, Sample, i));
    if (2 * paused->len < samples->len) {
        if (entry->stays_open)
            pauses_place((SeenPauses){NULL, (uint64_t)median_of(samples, decoded_bytes, 0)}, body, entry);
        return;
    }
    g_ptr_array_sort(paused, by_last_pause);
    const Sample *usual = paused->pdata[(paused->len - 1) / 2];
    g_autoptr(GArray) pauses = median_pauses(paused, usual);
    pauses_place((SeenPauses){pauses, usual->times.decoded_bytes}, body, entry);
}

void timings_fill_entry(const Timings *timings, const LoadRequest *request, Entry *entry)
{
    const GArray *samples = g_hash_table_lookup(timings->samples, request);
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
    if (entry->hints->len)
        entry->hints_ms = fmin(median_of(samples, hints_ms, entry->server_ms), entry->server_ms);
    if (!entry->body || entry->body_bytes == 0)
        return;
    /* Each load has another part of a stream or of a video. */
    double bytes = request->still_open || request->status == 206
                       ? ceil((double)entry->body_bytes * median_of(entry->encoding ? samples : NULL, compression, 1))
                       : median_of(samples, encoded_bytes, encoded_bytes(&own));
    entry->encoded_bytes = bytes > 0 || entry->encoding ? (uint64_t)bytes : entry->body_bytes;
    /* A player takes media at its own pace. */
    if (samples && !capture_is_media(request))
        fill_pauses(samples, request->body, entry);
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
