#include "harness/html/html.h"

#include "archives/request.h"
#include "harness/why/series.h"

#include <math.h>

enum { PICTURES_VERSION = 1 };

/* How a request finds its row in a waterfall. */
typedef struct {
    const Archive *archive;   /* knows which parameters do not matter; may be NULL */
    GHashTable *counterparts; /* RunRequest * -> the base's; may be NULL */
} Rows;

static json_t *key_to_json(Rows rows, const RunRequest *request)
{
    const RunRequest *counterpart = rows.counterparts ? g_hash_table_lookup(rows.counterparts, request) : NULL;
    const RunRequest *named = counterpart ? counterpart : request;
    g_autofree char *key = rows.archive ? request_key(rows.archive, named->method, named->url)
                                        : g_strjoin(" ", named->method, named->url, NULL);
    return json_from_text(key);
}

static GHashTable *find_counterparts(const Variant *base, const Variant *candidate)
{
    GHashTable *counterparts = g_hash_table_new(NULL, NULL);
    GPtrArray *series[SIDE_COUNT];
    series_match((const Variant *const[]){base, candidate}, series);
    for (guint i = 0; i < series[SIDE_CANDIDATE]->len; i++) {
        const Series *one = series[SIDE_CANDIDATE]->pdata[i];
        if (one->match)
            g_hash_table_insert(counterparts, (void *)one->face, (void *)one->match->face);
    }
    g_ptr_array_unref(series[SIDE_BASE]);
    g_ptr_array_unref(series[SIDE_CANDIDATE]);
    return counterparts;
}

static json_t *request_to_json(Rows rows, const RunRequest *request)
{
    json_t *json = json_pack("{so so so so si}", "method", json_from_text(request->method), "url",
                             json_from_text(request->url), "type", json_from_text(request->type), "priority",
                             json_from_text(request->priority), "status", request->status);
    json_object_set_new(json, "key", key_to_json(rows, request));
    json_object_set_new(json, "bytes", json_from_number((double)request->transfer_bytes));
    json_object_set_new(json, "startMs", json_from_number(request->start_ms));
    json_object_set_new(json, "sentMs", json_from_number(request->sent_ms));
    json_object_set_new(json, "firstByteMs", json_from_number(request->first_byte_ms));
    json_object_set_new(json, "endMs", json_from_number(request->end_ms));
    return json;
}

static json_t *run_to_json(Rows rows, const char *name, const Run *run)
{
    json_t *requests = json_array();
    for (guint i = 0; i < run->requests->len; i++)
        json_array_append_new(requests, request_to_json(rows, &g_array_index(run->requests, RunRequest, i)));
    return json_pack("{so so so so so}", "name", json_from_text(name), "fcpMs", json_from_number(run->rows_ms[ROW_FCP]),
                     "lcpMs", json_from_number(run->rows_ms[ROW_LCP]), "gateUrl", json_from_text(run->gate_url),
                     "requests", requests);
}

static json_t *traffic_to_json(const GArray *traffic)
{
    if (traffic->len == 0)
        return json_null();
    json_t *bytes = json_array();
    for (guint i = 0; i < traffic->len; i++)
        json_array_append_new(bytes, json_from_number(round(g_array_index(traffic, double, i))));
    return json_pack("{si so}", "stepMs", SAMPLE_TRAFFIC_MS, "bytes", bytes);
}

static json_t *median_load_to_json(Rows rows, const Variant *variant)
{
    const Sample *sample = variant_median_sample(variant);
    json_t *json = run_to_json(rows, variant->name, sample->run);
    json_object_set_new(json, "lcpUrl", json_from_text(sample->lcp_url));
    json_object_set_new(json, "traffic", traffic_to_json(sample->traffic));
    return json;
}

static json_t *pictures_of(const Trial *trial, const Archive *archive)
{
    json_t *loads = json_array();
    for (guint i = 0; i < trial->variants->len; i++) {
        const Variant *variant = trial->variants->pdata[i];
        g_autoptr(GHashTable) counterparts = i ? find_counterparts(trial->variants->pdata[0], variant) : NULL;
        json_array_append_new(loads, median_load_to_json((Rows){archive, counterparts}, variant));
    }
    return json_pack("{si so}", "version", PICTURES_VERSION, "loads", loads);
}

json_t *html_pictures_of_trial(const Trial *trial)
{
    return pictures_of(trial, NULL);
}

/* A run with no LCP, as that of a HAR, comes last. */
static int compare_lcp(const void *a, const void *b)
{
    double left = fmin((*(Run *const *)a)->rows_ms[ROW_LCP], INFINITY);
    double right = fmin((*(Run *const *)b)->rows_ms[ROW_LCP], INFINITY);
    return (left > right) - (left < right);
}

static json_t *field_to_json(const Archive *archive)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, archive->runs, NULL, NULL);
    g_ptr_array_sort(sorted, compare_lcp);
    return run_to_json((Rows){.archive = archive}, "field", sorted->pdata[(sorted->len - 1) / 2]);
}

json_t *html_pictures_of_replay(const Replay *replay)
{
    const Archive *archive = replay->options.archive;
    json_t *json = pictures_of(replay->trial, archive);
    if (replay->films)
        json_object_set(json, "films", replay->films);
    if (replay->calibration && archive->runs->len)
        json_object_set_new(json, "field", field_to_json(archive));
    return json;
}
