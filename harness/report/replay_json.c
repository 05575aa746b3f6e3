#include "harness/discovery/discovery.h"
#include "harness/report/parts.h"
#include "harness/report/report.h"
#include "harness/report/trial.h"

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

static json_t *calibration_to_json(const Replay *replay)
{
    const Calibration *calibration = replay->calibration;
    Tolerance tolerance = replay->options.tolerance;
    if (!calibration)
        return json_null();
    json_t *rows = json_array();
    for (guint i = 0; i < calibration->row_count; i++)
        json_array_append_new(rows, calibration_row_to_json(&calibration->rows[i]));
    return json_pack("{ss so s{so so} so so}", "verdict", calibration_verdict_name(calibration->verdict), "concerns",
                     concerns_to_json(replay->trial->variants->pdata[0], NULL), "tolerance", "percent",
                     json_from_number(tolerance.percent), "ms", json_from_number(tolerance.ms), "rows", rows,
                     "divergence", divergence_to_json(calibration->divergence));
}

json_t *replay_conditions_to_json(const ReplayOptions *options)
{
    json_t *json = conditions_to_json(&options->conditions, options->archive, options->rating);
    json_object_set_new(json, "overridden", json_boolean(replay_overrides_network(options)));
    json_object_set_new(json, "cpu", json_from_number(options->cpu_slowdown));
    json_object_set_new(json, "storage", json_string(options->warm_storage ? "warm" : "empty"));
    json_object_set_new(json, "document", json_string(document_mode_names[options->document]));
    return json;
}

static void add_to_machine(json_t *machine, const Replay *replay)
{
    const Disturbance *disturbance = &replay->trial->disturbance;
    json_object_set_new(machine, "timers", json_integer(disturbance->timers));
    json_object_set_new(machine, "lateTimers", json_integer(disturbance->late_timers));
    json_object_set_new(machine, "worstLateMs", json_from_number((double)disturbance->worst_late_us / 1000));
    json_object_set_new(machine, "chromeVersion", json_from_text(replay->chrome_version));
    json_object_set_new(machine, "renderer", json_from_text(replay->renderer));
    json_object_set_new(machine, "cpuScore", json_from_number(replay->cpu_score));
    json_object_set_new(machine, "recordedCpuScore", json_from_number(replay->options.archive->cpu_score));
}

static void add_late_chunks(json_t *variants, const Replay *replay)
{
    for (void *each = json_object_iter(variants); each; each = json_object_iter_next(variants, each)) {
        json_t *discovery = json_object_get(replay->discoveries, json_object_iter_key(each));
        json_object_set_new(json_object_iter_value(each), "lateChunksBeforeLcp", discovery_summary(discovery));
        json_object_set(json_object_iter_value(each), "chunkDiscovery", discovery);
    }
}

json_t *report_replay_json(const Replay *replay, json_t *next)
{
    json_t *json = trial_to_json(replay->trial);
    json_object_set_new(json, "archive", json_from_text(archive_location(replay->options.archive)));
    json_object_set_new(json, "calibration", calibration_to_json(replay));
    json_object_set_new(json, "conditions", replay_conditions_to_json(&replay->options));
    json_object_set_new(json, "seed", json_integer(replay->options.seed));
    add_to_machine(json_object_get(json, "machine"), replay);
    add_late_chunks(json_object_get(json, "variants"), replay);
    for (void *each = json_object_iter(replay->parities); each; each = json_object_iter_next(replay->parities, each))
        json_object_set(json_object_get(json_object_get(json, "comparisons"), json_object_iter_key(each)), "parity",
                        json_object_iter_value(each));
    json_object_set(json, "next", next);
    return json;
}
