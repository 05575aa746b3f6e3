#include "harness/report/parts.h"
#include "harness/report/report.h"

static json_t *metrics_to_json(const double metrics[METRIC_COUNT])
{
    json_t *json = json_object();
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        json_object_set_new(json, metric_id(metric), json_from_number(metrics[metric]));
    return json;
}

static json_t *variant_to_json(const Variant *variant)
{
    json_t *samples = json_array(), *unrecorded = json_array();
    for (guint i = 0; i < variant->samples->len; i++)
        json_array_append_new(samples, metrics_to_json(((const Sample *)variant->samples->pdata[i])->metrics));
    for (guint i = 0; i < variant->unrecorded->len; i++) {
        const Unrecorded *request = variant->unrecorded->pdata[i];
        json_array_append_new(unrecorded, json_pack("{so so sb}", "method", json_from_text(request->method), "url",
                                                    json_from_text(request->url), "beforeLcp", request->before_lcp));
    }
    json_t *json = json_object();
    json_object_set_new(json, "dist", json_from_text(variant->dist));
    json_object_set_new(json, "metrics", metrics_to_json(variant->metrics));
    json_object_set_new(json, "samples", samples);
    json_object_set_new(json, "criticalPath", rows_to_json(variant->rows_ms));
    json_object_set_new(json, "lcpElement", json_from_text(variant->lcp_element));
    json_object_set_new(json, "unrecorded", unrecorded);
    json_object_set_new(json, "errors", json_from_texts(variant->errors));
    return json;
}

static json_t *difference_to_json(Difference difference)
{
    return json_pack("{so so so}", "delta", json_from_number(difference.delta), "low", json_from_number(difference.low),
                     "high", json_from_number(difference.high));
}

static json_t *comparison_to_json(const Variant *base, const Comparison *comparison)
{
    json_t *metrics = json_object(), *rows = json_object();
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        json_t *difference = difference_to_json(comparison->metrics[metric]);
        if (metric == METRIC_LCP || metric == METRIC_FCP)
            json_object_set_new(difference, "threshold", json_from_number(verdict_threshold_ms(base->metrics[metric])));
        json_object_set_new(metrics, metric_id(metric), difference);
    }
    for (Row row = 0; row < ROW_COUNT; row++)
        json_object_set_new(rows, row_key(row), difference_to_json(comparison->rows[row]));
    return json_pack("{ss ss so so}", "verdict", verdict_name(comparison->verdict), "base", base->name, "metrics",
                     metrics, "criticalPath", rows);
}

static json_t *divergence_to_json(const Divergence *divergence)
{
    if (!divergence)
        return json_null();
    const RunRequest *request = divergence->request;
    json_t *json = json_pack("{ss ss?}", "cause", cause_name(divergence->cause), "phase", divergence->phase);
    json_object_set_new(json, "method", json_from_text(request ? request->method : NULL));
    json_object_set_new(json, "url", json_from_text(request ? request->url : NULL));
    json_object_set_new(json, "fieldMs", json_from_number(divergence->field_ms));
    json_object_set_new(json, "replayMs", json_from_number(divergence->replay_ms));
    json_object_set_new(json, "summary", json_from_text(divergence->summary));
    return json;
}

static json_t *calibration_row_to_json(const CalibrationRow *row)
{
    json_t *json = json_pack("{ss sb}", "row", row_key(row->row), "ok", row->ok);
    json_object_set_new(json, "fieldMs", json_from_number(row->field_ms));
    json_object_set_new(json, "replayMs", json_from_number(row->replay_ms));
    json_object_set_new(json, "errorMs", json_from_number(row->error_ms));
    json_object_set_new(json, "errorPercent", json_from_number(row->error_percent));
    json_object_set_new(json, "allowedMs", json_from_number(row->allowed_ms));
    return json;
}

static json_t *calibration_to_json(const Calibration *calibration, Tolerance tolerance)
{
    if (!calibration)
        return json_null();
    json_t *rows = json_array();
    for (guint i = 0; i < calibration->row_count; i++)
        json_array_append_new(rows, calibration_row_to_json(&calibration->rows[i]));
    return json_pack("{ss s{so so} so so}", "verdict", calibration_verdict_name(calibration->verdict), "tolerance",
                     "percent", json_from_number(tolerance.percent), "ms", json_from_number(tolerance.ms), "rows", rows,
                     "divergence", divergence_to_json(calibration->divergence));
}

static json_t *replay_conditions_to_json(const Replay *replay)
{
    const ReplayOptions *options = &replay->options;
    json_t *json = conditions_to_json(&options->conditions, options->archive, options->rating);
    json_object_set_new(json, "overridden", json_boolean(replay_overrides_network(replay)));
    json_object_set_new(json, "cpu", json_from_number(options->cpu_slowdown));
    json_object_set_new(json, "storage", json_string(options->warm_storage ? "warm" : "empty"));
    json_object_set_new(json, "document", json_string(document_mode_names[options->document]));
    return json;
}

static json_t *machine_to_json(const Replay *replay)
{
    const Disturbance *disturbance = &replay->disturbance;
    json_t *json = json_object();
    json_object_set_new(json, "timers", json_integer(disturbance->timers));
    json_object_set_new(json, "lateTimers", json_integer(disturbance->late_timers));
    json_object_set_new(json, "worstLateMs", json_from_number((double)disturbance->worst_late_us / 1000));
    json_object_set_new(json, "spareCores", json_from_number(disturbance->spare_cores));
    json_object_set_new(json, "cores", json_integer(replay->cores));
    json_object_set_new(json, "disturbedLoads", json_integer(replay->disturbed_loads));
    json_object_set_new(json, "cpuScore", json_from_number(replay->cpu_score));
    json_object_set_new(json, "recordedCpuScore", json_from_number(replay->options.archive->cpu_score));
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

json_t *report_replay_json(const Replay *replay, json_t *next)
{
    const Variant *base = replay->variants->pdata[0];
    json_t *variants = json_object(), *comparisons = json_object();
    for (guint i = 0; i < replay->variants->len; i++) {
        const Variant *variant = replay->variants->pdata[i];
        json_object_set_new(variants, variant->name, variant_to_json(variant));
        if (variant != base)
            json_object_set_new(comparisons, variant->name, comparison_to_json(base, &variant->comparison));
    }
    json_t *json = json_object();
    json_object_set_new(json, "archive", json_from_text(replay->options.archive->folder));
    json_object_set_new(json, "valid", json_boolean(replay_is_valid(replay)));
    json_object_set_new(json, "invalidReasons", json_from_texts(replay->invalid_reasons));
    json_object_set_new(json, "warnings", json_from_texts(replay->warnings));
    json_object_set_new(json, "comparisons", comparisons);
    json_object_set_new(json, "calibration", calibration_to_json(replay->calibration, replay->options.tolerance));
    json_object_set_new(json, "variants", variants);
    json_object_set_new(json, "conditions", replay_conditions_to_json(replay));
    json_object_set_new(json, "runs", json_integer(replay->options.runs));
    json_object_set_new(json, "seed", json_integer(replay->options.seed));
    json_object_set_new(json, "voidLoadCount", json_integer(replay->void_loads->len));
    json_object_set_new(json, "voidLoads", void_loads_to_json(replay->void_loads));
    json_object_set_new(json, "machine", machine_to_json(replay));
    json_object_set(json, "next", next);
    return json;
}
