#include "harness/report/evidence.h"
#include "harness/report/parts.h"
#include "harness/report/trial.h"
#include "harness/report/why.h"

#include <math.h>

static json_t *metrics_to_json(const double metrics[METRIC_COUNT])
{
    json_t *json = json_object();
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        json_object_set_new(json, metric_id(metric), json_from_number(metrics[metric]));
    return json;
}

static json_t *nearest_to_json(const Unrecorded *request)
{
    if (!request->nearest_url)
        return json_null();
    return json_pack("{so so so}", "method", json_from_text(request->nearest_method), "url",
                     json_from_text(request->nearest_url), "difference", json_from_text(request->difference));
}

json_t *unrecorded_to_json(const GPtrArray *requests, bool with_nearest)
{
    json_t *json = json_array();
    for (guint i = 0; i < requests->len; i++) {
        const Unrecorded *request = requests->pdata[i];
        json_t *item =
            json_pack("{so so so sb}", "method", json_from_text(request->method), "url", json_from_text(request->url),
                      "operation", json_from_text(request->operation), "beforeLcp", request->before_lcp);
        if (with_nearest)
            json_object_set_new(item, "nearest", nearest_to_json(request));
        json_array_append_new(json, item);
    }
    return json;
}

static json_t *chain_to_json(const Sample *sample)
{
    json_t *json = json_array();
    for (guint i = 0; i < sample->chain->len; i++) {
        const RunRequest *link = sample_link(sample, i);
        json_array_append_new(json, json_pack("{so so so so so}", "url", json_from_text(link->url), "type",
                                              json_from_text(link->type), "startMs", json_from_number(link->start_ms),
                                              "endMs", json_from_number(link->end_ms), "transferBytes",
                                              json_from_number((double)link->transfer_bytes)));
    }
    return json;
}

static json_t *variant_to_json(const Variant *variant)
{
    const Sample *median = variant_median_sample(variant);
    json_t *samples = json_array();
    for (guint i = 0; i < variant->samples->len; i++)
        json_array_append_new(samples, metrics_to_json(variant_sample(variant, i)->metrics));
    json_t *json = json_object();
    json_object_set_new(json, "dist", json_from_text(variant->dist));
    json_object_set_new(json, "metrics", metrics_to_json(variant->metrics));
    json_object_set_new(json, "samples", samples);
    json_object_set_new(json, "criticalPath", rows_to_json(variant->rows_ms));
    json_object_set_new(json, "lcpElement", json_from_text(variant->lcp_element));
    json_object_set_new(json, "finalUrl", json_from_text(median->final_url));
    json_object_set_new(json, "gateUrl", json_from_text(median->run->gate_url));
    json_object_set_new(json, "scriptChain", chain_to_json(median));
    json_object_set_new(json, "serviceWorker", json_boolean(variant->has_service_worker));
    json_object_set_new(json, "unrecorded", unrecorded_to_json(variant->unrecorded, true));
    json_object_set_new(json, "stubbed", unrecorded_to_json(variant->stubbed, false));
    json_object_set_new(json, "synthesised", unrecorded_to_json(variant->synthesised, false));
    json_object_set_new(json, "errors", json_from_texts(variant->errors));
    return json;
}

json_t *difference_to_json(Difference difference)
{
    return json_pack("{so so so}", "delta", json_from_number(difference.delta), "low", json_from_number(difference.low),
                     "high", json_from_number(difference.high));
}

json_t *comparison_to_json(const Variant *base, const Comparison *comparison)
{
    json_t *metrics = json_object(), *rows = json_object();
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        json_t *difference = difference_to_json(comparison->metrics[metric]);
        const FigureChange *paint = metric == METRIC_LCP ? &comparison->evidence.lcp : &comparison->evidence.fcp;
        if (metric == METRIC_LCP || metric == METRIC_FCP)
            json_object_set_new(difference, "threshold", json_from_number(paint->threshold_ms));
        json_object_set_new(metrics, metric_id(metric), difference);
    }
    for (Row row = 0; row < ROW_COUNT; row++)
        json_object_set_new(rows, row_key(row), difference_to_json(comparison->rows[row]));
    return json_pack("{ss ss so so}", "verdict", verdict_name(comparison->verdict), "base", base->name, "metrics",
                     metrics, "criticalPath", rows);
}

static void add_concerns(json_t *list, const Variant *variant)
{
    for (guint i = 0; variant && i < variant->concerns->len; i++) {
        const Concern *concern = &g_array_index(variant->concerns, Concern, i);
        json_array_append_new(list, json_pack("{ss ss so}", "kind", concern_name(concern->kind), "variant",
                                              variant->name, "message", json_from_text(concern->line)));
    }
}

json_t *concerns_to_json(const Variant *base, const Variant *candidate)
{
    json_t *json = json_array();
    add_concerns(json, candidate);
    add_concerns(json, base);
    return json;
}

static json_t *void_loads_to_json(const GPtrArray *loads)
{
    json_t *json = json_array();
    for (guint i = 0; i < loads->len; i++) {
        const VoidLoad *load = loads->pdata[i];
        json_array_append_new(json, json_pack("{ss si so}", "variant", load->variant->name, "round", (int)load->round,
                                              "reason", json_from_text(load->reason)));
    }
    return json;
}

static json_t *sampling_to_json(const Trial *trial)
{
    static const char *const stops[] = {[STOP_RUNS] = "runs", [STOP_KNOWN] = "known",     [STOP_TIME] = "time",
                                        [STOP_MOST] = "most", [STOP_INVALID] = "invalid", [STOP_REJECTED] = "rejected"};
    const Rule *rule = &trial->rule;
    return json_pack("{ss so s{so so}}", "stop", stops[trial->stop], "maxTimeS",
                     json_from_number(rule->rounds ? NAN : rule->time_s), "threshold", "ms",
                     json_from_number(rule->threshold.ms), "percent", json_from_number(rule->threshold.percent));
}

json_t *rounds_to_json(const Trial *trial, json_t *variants, json_t *comparisons)
{
    json_t *json = json_object();
    json_object_set_new(json, "valid", json_boolean(trial_is_valid(trial)));
    json_object_set_new(json, "invalidReasons", json_from_texts(trial->invalid_reasons));
    json_object_set_new(json, "warnings", json_from_texts(trial->warnings));
    json_object_set_new(json, "comparisons", comparisons);
    json_object_set_new(json, "variants", variants);
    json_object_set_new(json, "runs", json_integer(trial_rounds(trial)));
    json_object_set_new(json, "voidLoadCount", json_integer(trial->void_loads->len));
    json_object_set_new(json, "voidLoads", void_loads_to_json(trial->void_loads));
    json_object_set_new(json, "machine",
                        json_pack("{so si si}", "spareCores", json_from_number(trial->disturbance.spare_cores), "cores",
                                  (int)trial->cores, "disturbedLoads", (int)trial->disturbed_loads));
    json_object_set_new(json, "sampling", sampling_to_json(trial));
    return json;
}

json_t *trial_to_json(const Trial *trial)
{
    const Variant *base = trial->variants->pdata[0];
    json_t *variants = json_object(), *comparisons = json_object();
    for (guint i = 0; i < trial->variants->len; i++) {
        const Variant *variant = trial->variants->pdata[i];
        json_object_set_new(variants, variant->name, variant_to_json(variant));
        if (variant == base)
            continue;
        json_t *comparison = comparison_to_json(base, &variant->comparison);
        json_object_set_new(comparison, "concerns", concerns_to_json(base, variant));
        json_object_set_new(comparisons, variant->name, comparison);
    }
    json_t *json = rounds_to_json(trial, variants, comparisons);
    evidence_add_to_json(json, trial);
    why_add_to_json(json, trial);
    return json;
}
