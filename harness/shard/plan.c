#include "harness/shard/plan.h"

#include "archives/rules.h"
#include "harness/report/parts.h"

#include <math.h>
#include <string.h>

/* These are repeated in each cell, and a name in many lines. */
static bool is_short(const char *text)
{
    return strlen(text) <= 1000;
}

static const TextRule a_name = {is_short, "at most 1000 bytes"};

static const Field shard_fields[] = {
    FIELD("repriseVersion", Shard, program_version, FIELD_TEXT, .required = true),
    FIELD("chromeVersion", Shard, chrome_version, FIELD_TEXT, .rule = &a_name),
    FIELD("renderer", Shard, renderer, FIELD_TEXT, .rule = &a_name),
    FIELD("extrasHash", Shard, extras_digest, FIELD_TEXT, .required = true, .rule = &a_hash),
    FIELD("linkTraceHash", Shard, trace_digest, FIELD_TEXT, .rule = &a_hash),
    {0},
};

static const Field provenance_fields[] = {
    FIELD("archiveHash", Provenance, archive_digest, FIELD_TEXT, .required = true, .rule = &a_hash),
    FIELD("distHashes", Provenance, dist_digests, FIELD_TEXTS, .required = true, .rule = &a_hash),
    {0},
};

#define NUMBER(name, member, ...) FIELD(name, ReplayOptions, member, FIELD_DOUBLE, __VA_ARGS__)

static const Field option_fields[] = {
    FIELD("seed", ReplayOptions, seed, FIELD_UINT32, .required = true, .most = UINT32_MAX),
    FIELD("runs", ReplayOptions, rule.rounds, FIELD_UINT32, .required = true, .most = RULE_MAX_ROUNDS),
    NUMBER("maxTimeS", rule.time_s, .required = true, .most = MAX_MS / 1000),
    FIELD("maxTimeIsGiven", ReplayOptions, rule.time_is_firm, FIELD_BOOL),
    NUMBER("thresholdMs", rule.threshold.ms, .required = true, .most = MAX_MS),
    NUMBER("thresholdPercent", rule.threshold.percent, .required = true, .most = 100),
    FIELD("noThrottle", ReplayOptions, conditions.unthrottled, FIELD_BOOL),
    NUMBER("bandwidthMbps", conditions.bandwidth_mbps, .least = 0.01, .most = 1e5),
    NUMBER("uplinkMbps", conditions.uplink_mbps, .least = 0.01, .most = 1e5),
    NUMBER("rttMs", conditions.rtt_ms, .most = MAX_MS),
    NUMBER("queueMs", conditions.queue_ms, .most = MAX_MS),
    NUMBER("wireKb", conditions.wire_kb, .most = 1e6),
    NUMBER("lossPercent", conditions.loss_percent, .most = 100),
    NUMBER("cpu", cpu_slowdown, .required = true, .least = 1, .most = AXES_MAX_CPU),
    NUMBER("settleMs", settle_ms, .most = MAX_MS),
    FIELD("warmStorage", ReplayOptions, warm_storage, FIELD_BOOL),
    {0},
};

/* What is not kept in the form in which it is written. */
typedef struct {
    GPtrArray *names;
    char *rating, *document;
    double trace_mbps;
} Rest;

static const Field rest_fields[] = {
    FIELD("names", Rest, names, FIELD_TEXTS, .required = true, .rule = &a_name),
    FIELD("ect", Rest, rating, FIELD_TEXT, .rule = &a_rating),
    FIELD("document", Rest, document, FIELD_TEXT, .required = true),
    FIELD("linkTraceMbps", Rest, trace_mbps, FIELD_DOUBLE, .most = 1e5),
    {0},
};

typedef struct {
    Field list[METRIC_COUNT + 1];
} BudgetFields;

static BudgetFields budget_fields(void)
{
    BudgetFields fields = {0};
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        fields.list[metric] = (Field){metric_id(metric), metric * sizeof(double), FIELD_DOUBLE, .most = MAX_BYTES};
    return fields;
}

json_t *plan_to_json(const Shard *shard)
{
    const ReplayOptions *options = &shard->sweep->options;
    const GPtrArray *variants = sweep_variants(shard->sweep);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < variants->len; i++)
        g_ptr_array_add(names, ((Variant *)variants->pdata[i])->name);
    Rest rest = {names, (char *)options->rating, (char *)document_mode_names[options->document],
                 options->conditions.trace ? link_trace_mean_mbps(options->conditions.trace) : NAN};
    json_t *json = fields_write_object(shard, shard_fields);
    fields_write(json, &rest, rest_fields);
    fields_write(json, shard->provenance, provenance_fields);
    fields_write(json, options, option_fields);
    BudgetFields budgets = budget_fields();
    json_object_set_new(json, "budgets", fields_write_object(options->rule.budgets, budgets.list));
    const Axes *axes = shard->sweep->axes;
    if (axes) {
        json_t *cpus = json_array();
        for (guint i = 0; i < axes->cpus->len; i++)
            json_array_append_new(cpus, json_from_number(g_array_index(axes->cpus, double, i)));
        json_object_set_new(json, "sweepNetworks", json_from_texts(axes->networks));
        json_object_set_new(json, "sweepCpus", cpus);
    }
    return json;
}

static bool read_network(const json_t *item, void *axes, GError **error)
{
    bool is_read =
        !pieces_is_list(item) && json_is_string(item) && axes_add_network(axes, json_string_value(item), NULL);
    return is_read || error_set(error, " must be a network, and be there once");
}

static bool read_cpu(const json_t *item, void *axes, GError **error)
{
    return axes_add_cpu(axes, json_number_value(item), NULL) ||
           error_set(error, " must be a factor, and be there once");
}

static bool read_axes(const json_t *json, Axes **axes, GError **error)
{
    if (!json_object_get(json, "sweepNetworks"))
        return true;
    *axes = axes_new();
    return fields_read_list(json, "sweepNetworks", ARCHIVE_MAX_ENTRIES, read_network, *axes, error) &&
           fields_read_list(json, "sweepCpus", AXES_MAX_CPUS, read_cpu, *axes, error) &&
           (((*axes)->networks->len && (*axes)->cpus->len) || error_set(error, " has a sweep without cells"));
}

/* A report shows only the mean of a trace. A packet in each 12 s is a thousandth of a Mbit/s. */
static LinkTrace *steady_trace(double mbps)
{
    int period_ms = mbps < 1000 ? 12000 : 120;
    g_autoptr(GString) text = g_string_new(NULL);
    for (long packets = lround(mbps * period_ms / 12); packets > 1; packets--)
        g_string_append(text, "1\n");
    g_string_append_printf(text, "%d\n", period_ms);
    return link_trace_parse(text->str, text->len, NULL);
}

static bool check_builds(const Rest *rest, const GPtrArray *dists, const Shard *shard, GError **error)
{
    guint count = rest->names->len;
    if (count == 0 || count > SHARD_MAX_BUILDS || dists->len != count || shard->provenance->dist_digests->len != count)
        return error_set(error, " must have from 1 to %d builds, each with a name, a folder and a hash",
                         SHARD_MAX_BUILDS);
    for (guint i = 0, first; i < count; i++)
        if (g_ptr_array_find_with_equal_func(rest->names, rest->names->pdata[i], g_str_equal, &first) && first != i)
            return error_set(error, ".names has one name twice");
    return true;
}

static bool read_document(const char *name, DocumentMode *document, GError **error)
{
    for (*document = 0; document_mode_names[*document]; ++*document)
        if (g_str_equal(name, document_mode_names[*document]))
            return true;
    return error_set(error, ".document must be merged, local or recorded");
}

bool plan_read(const json_t *json, const GPtrArray *dists, Shard *shard, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Axes) axes = NULL;
    Rest rest = {.names = names, .trace_mbps = NAN};
    BudgetFields budgets = budget_fields();
    ReplayOptions options = replay_options_recorded(shard->sketch);
    options.warm_storage = false;
    bool is_read = fields_read(json, shard, shard_fields, error) && fields_read(json, &rest, rest_fields, error) &&
                   fields_read(json, shard->provenance, provenance_fields, error) &&
                   fields_read(json, &options, option_fields, error) &&
                   fields_read_at(json, "budgets", options.rule.budgets, budgets.list, error) &&
                   read_document(rest.document, &options.document, error) && read_axes(json, &axes, error) &&
                   check_builds(&rest, dists, shard, error);
    options.rating = shard->rating = rest.rating;
    g_free(rest.document);
    if (!is_read)
        return false;
    if (!isnan(rest.trace_mbps))
        options.conditions.trace = shard->trace = steady_trace(rest.trace_mbps);
    shard->sweep = sweep_new(&options, g_steal_pointer(&axes));
    for (guint i = 0; i < names->len; i++)
        sweep_add_variant(shard->sweep, names->pdata[i], dists->pdata[i]);
    return true;
}

/* Every other member is named by its key. */
static const char *const causes[][2] = {
    {"repriseVersion", "the version of Reprise"},
    {"chromeVersion", "the version of Chrome"},
    {"renderer", "Chrome's renderer"},
    {"extrasHash", "their --stub, --chrome-arg or login"},
    {"linkTraceHash", "the link trace"},
    {"names", "the builds' names"},
    {"archiveHash", "the archive's content, or their --mount or --ignore-param"},
    {"sweepNetworks", "the sweep's networks"},
    {"sweepCpus", "the sweep's CPU factors"},
};

static char *shown(const json_t *value)
{
    if (json_is_string(value) && a_hash.accepts(json_string_value(value)))
        return g_strndup(json_string_value(value), 12);
    return value ? json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_PLAIN_NUMBERS) : g_strdup("none");
}

static char *describe(const char *key, const json_t *one, const json_t *other)
{
    const json_t *left = json_object_get(one, key), *right = json_object_get(other, key);
    g_autofree char *build = NULL;
    /* The names come first, so they are equal here. */
    for (size_t i = 0; !build && g_str_equal(key, "distHashes"); i++) {
        if (json_equal(json_array_get(left, i), json_array_get(right, i)))
            continue;
        build = g_strconcat("the files of the build ",
                            json_string_value(json_array_get(json_object_get(one, "names"), i)), NULL);
        left = json_array_get(left, i);
        right = json_array_get(right, i);
    }
    const char *cause = build ? build : key;
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
        if (g_str_equal(key, causes[i][0]))
            cause = causes[i][1];
    g_autofree char *left_text = shown(left), *right_text = shown(right);
    return g_strdup_printf("%s (%.200s and %.200s)", cause, left_text, right_text);
}

char *plan_difference(const Shard *one, const Shard *other)
{
    g_autoptr(json_t) left = plan_to_json(one), right = plan_to_json(other), both = json_copy(left);
    json_object_update(both, right);
    for (void *item = json_object_iter(both); item; item = json_object_iter_next(both, item)) {
        const char *key = json_object_iter_key(item);
        if (!json_equal(json_object_get(left, key), json_object_get(right, key)))
            return describe(key, left, right);
    }
    return NULL;
}
