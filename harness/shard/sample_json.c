#include "harness/shard/sample_json.h"

#include "archives/rules.h"
#include "archives/sketch.h"
#include "base/samples.h"

#include <math.h>

static const Field sample_fields[] = {
    FIELD("round", Sample, round, FIELD_UINT32, .required = true, .most = G_MAXINT),
    FIELD("lcpUrl", Sample, lcp_url, FIELD_TEXT),
    FIELD("finalUrl", Sample, final_url, FIELD_TEXT, .required = true),
    FIELD("place", Sample, places[PLACE_WHOLE], FIELD_TEXT, .required = true),
    FIELD("route", Sample, places[PLACE_ROUTE], FIELD_TEXT, .required = true),
    FIELD("path", Sample, places[PLACE_PATH], FIELD_TEXT, .required = true),
    FIELD("errors", Sample, errors, FIELD_TEXTS),
    FIELD("lastPaintIgnored", Sample, last_paint_ignored, FIELD_BOOL),
    FIELD("serviceWorker", Sample, has_service_worker, FIELD_BOOL),
    FIELD("gateIsNamed", Sample, gate_is_named, FIELD_BOOL),
    FIELD("timers", Sample, disturbance.timers, FIELD_UINT32, .most = G_MAXINT),
    FIELD("lateTimers", Sample, disturbance.late_timers, FIELD_UINT32, .most = G_MAXINT),
    FIELD("worstLateUs", Sample, disturbance.worst_late_us, FIELD_INT64, .most = MAX_MS * 1000),
    FIELD("spareCores", Sample, disturbance.spare_cores, FIELD_DOUBLE, .least = -1e6, .most = 1e6),
    {0},
};

static const Field unrecorded_fields[] = {
    FIELD("key", Unrecorded, key, FIELD_TEXT, .required = true),
    FIELD("method", Unrecorded, method, FIELD_TEXT, .required = true),
    FIELD("url", Unrecorded, url, FIELD_TEXT, .required = true),
    FIELD("operation", Unrecorded, operation, FIELD_TEXT),
    FIELD("nearestMethod", Unrecorded, nearest_method, FIELD_TEXT, .usual = ""),
    FIELD("nearestUrl", Unrecorded, nearest_url, FIELD_TEXT),
    FIELD("difference", Unrecorded, difference, FIELD_TEXT, .usual = ""),
    FIELD("beforeLcp", Unrecorded, before_lcp, FIELD_BOOL),
    {0},
};

typedef struct {
    Field list[METRIC_COUNT + 1];
} MetricFields;

/* A load without an LCP is void. */
static MetricFields metric_fields(void)
{
    MetricFields fields = {0};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        fields.list[metric] = (Field){metric_id(metric), metric * sizeof(double), FIELD_DOUBLE,
                                      .required = metric == METRIC_LCP, .most = MAX_BYTES};
    return fields;
}

json_t *sample_to_json(const Sample *sample)
{
    MetricFields metrics = metric_fields();
    json_t *json = fields_write_object(sample, sample_fields), *chain = json_array(), *traffic = json_array();
    for (guint i = 0; i < sample->chain->len; i++)
        json_array_append_new(chain, json_integer(g_array_index(sample->chain, guint, i)));
    for (guint i = 0; i < MIN(sample->traffic->len, ARCHIVE_MAX_ENTRIES); i++)
        json_array_append_new(traffic, json_from_number(g_array_index(sample->traffic, double, i)));
    json_object_set_new(json, "metrics", fields_write_object(sample->metrics, metrics.list));
    json_object_set_new(json, "run", sketch_write_run(sample->run));
    json_object_set_new(json, "chain", chain);
    json_object_set_new(json, "traffic", traffic);
    json_object_set_new(json, "unrecorded", fields_write_pointers(sample->unrecorded, unrecorded_fields));
    json_object_set_new(json, "stubbed", fields_write_pointers(sample->stubbed, unrecorded_fields));
    json_object_set_new(json, "synthesised", fields_write_pointers(sample->synthesised, unrecorded_fields));
    return json;
}

typedef struct {
    Sample *sample;
    bool *is_linked; /* for each request */
} Chain;

static bool read_link(const json_t *item, void *data, GError **error)
{
    const Chain *chain = data;
    double number;
    if (!fields_read_number(item, 0, (double)chain->sample->run->requests->len - 1, &number, error))
        return false;
    guint index = (guint)number;
    if (chain->is_linked[index])
        return error_set(error, " is in the chain twice");
    chain->is_linked[index] = true;
    g_array_append_val(chain->sample->chain, index);
    return true;
}

static bool read_traffic(const json_t *item, void *traffic, GError **error)
{
    double bytes;
    if (!fields_read_number(item, 0, MAX_BYTES, &bytes, error))
        return false;
    samples_add(traffic, bytes);
    return true;
}

static bool read_unrecorded(const json_t *item, void *requests, GError **error)
{
    Unrecorded *request = g_new0(Unrecorded, 1);
    g_ptr_array_add(requests, request);
    return fields_read(item, request, unrecorded_fields, error);
}

static bool read_waterfall(const json_t *json, Sample *sample, GError **error)
{
    sample->run = sketch_read_run(json_object_get(json, "run"), error);
    g_prefix_error(error, ".run");
    if (!sample->run)
        return false;
    g_autofree bool *is_linked = g_new0(bool, sample->run->requests->len);
    return fields_read_list(json, "chain", ARCHIVE_MAX_ENTRIES, read_link, &(Chain){sample, is_linked}, error);
}

static void free_unrecorded(void *request)
{
    for (const Field *field = unrecorded_fields; field->key; field++)
        if (field->kind == FIELD_TEXT)
            g_free(G_STRUCT_MEMBER(char *, request, field->offset));
    g_free(request);
}

static Sample *new_blank_sample(void)
{
    Sample sample = {.chain = g_array_new(FALSE, FALSE, sizeof(guint)),
                     .errors = g_ptr_array_new_with_free_func(g_free),
                     .disturbance.spare_cores = NAN,
                     .failed = g_array_new(FALSE, FALSE, sizeof(guint)),
                     .unrecorded = g_ptr_array_new_with_free_func(free_unrecorded),
                     .stubbed = g_ptr_array_new_with_free_func(free_unrecorded),
                     .synthesised = g_ptr_array_new_with_free_func(free_unrecorded),
                     .traffic = samples_new()};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        sample.metrics[metric] = NAN;
    return g_memdup2(&sample, sizeof sample);
}

Sample *sample_from_json(const json_t *json, GError **error)
{
    MetricFields metrics = metric_fields();
    g_autoptr(Sample) sample = new_blank_sample();
    bool is_read =
        fields_read(json, sample, sample_fields, error) &&
        fields_read_at(json, "metrics", sample->metrics, metrics.list, error) &&
        (!isnan(sample->metrics[METRIC_LCP]) || error_set(error, ".metrics is missing")) &&
        read_waterfall(json, sample, error) &&
        fields_read_list(json, "traffic", ARCHIVE_MAX_ENTRIES, read_traffic, sample->traffic, error) &&
        fields_read_list(json, "unrecorded", ARCHIVE_MAX_ENTRIES, read_unrecorded, sample->unrecorded, error) &&
        fields_read_list(json, "stubbed", ARCHIVE_MAX_ENTRIES, read_unrecorded, sample->stubbed, error) &&
        fields_read_list(json, "synthesised", ARCHIVE_MAX_ENTRIES, read_unrecorded, sample->synthesised, error);
    return is_read ? g_steal_pointer(&sample) : NULL;
}
