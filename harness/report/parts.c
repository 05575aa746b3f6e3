#include "harness/report/parts.h"

#include <math.h>

const char *const document_mode_names[] = {"merged", "local", "recorded", NULL};

const MetricFormat metric_formats[METRIC_COUNT] = {
    [METRIC_LCP] = {"LCP", " ms", 1, 0},
    [METRIC_LCP_P75] = {"LCP p75", " ms", 1, 0},
    [METRIC_FCP] = {"FCP", " ms", 1, 0},
    [METRIC_TTFB] = {"TTFB", " ms", 1, 0},
    [METRIC_LOAD] = {"load", " ms", 1, 0},
    [METRIC_CLS] = {"CLS", "", 1, 3},
    [METRIC_TRANSFER] = {"transferred", " kB", 1000, 1},
    [METRIC_SCRIPTS] = {"scripts", "", 1, 0},
};

const char *row_label(Row row)
{
    static const char *const labels[ROW_COUNT] = {"LCP",         "FCP",       "document end",  "gate start",
                                                  "before gate", "gate TTFB", "gate download", "after gate"};
    return labels[row];
}

json_t *rows_to_json(const double rows_ms[ROW_COUNT])
{
    json_t *json = json_object();
    for (Row row = 0; row < ROW_COUNT; row++)
        json_object_set_new(json, row_key(row), json_from_number(rows_ms[row]));
    return json;
}

static Conditions in_force(const Conditions *given, const Archive *archive)
{
    if (given->unthrottled) {
        Conditions none = conditions_recorded();
        none.unthrottled = true;
        return none;
    }
    g_autoptr(Network) guesses = network_new();
    return conditions_resolve(given, archive ? archive->network : guesses);
}

json_t *conditions_to_json(const Conditions *given, const Archive *archive, const char *rating)
{
    Conditions conditions = in_force(given, archive);
    json_t *json = json_pack("{sb sb}", "throttled", !conditions.unthrottled, "linkTrace", conditions.trace != NULL);
    json_object_set_new(json, "bandwidthMbps", json_from_number(conditions.bandwidth_mbps));
    json_object_set_new(json, "uplinkMbps", json_from_number(conditions.uplink_mbps));
    json_object_set_new(json, "rttMs", json_from_number(conditions.rtt_ms));
    json_object_set_new(json, "queueMs", json_from_number(conditions.queue_ms));
    json_object_set_new(json, "wireKb", json_from_number(conditions.wire_kb));
    json_object_set_new(json, "lossPercent", json_from_number(conditions.loss_percent));
    json_object_set_new(json, "ect", json_from_text(rating));
    return json;
}

void conditions_to_text(Text *text, const Conditions *given, const Archive *archive, const char *rating)
{
    Conditions conditions = in_force(given, archive);
    if (conditions.unthrottled)
        text_add(text, TONE_PLAIN, "no throttle");
    else
        text_add(text, TONE_PLAIN, "%g Mbit/s down%s, %g up, %g ms round trip",
                 text_round(conditions.bandwidth_mbps, 2), conditions.trace ? " (the trace's mean)" : "",
                 text_round(conditions.uplink_mbps, 2), text_round(conditions.rtt_ms, 1));
    if (conditions.loss_percent > 0)
        text_add(text, TONE_PLAIN, ", %g%% loss", conditions.loss_percent);
    if (rating)
        text_add(text, TONE_PLAIN, ", rated %s", rating);
}
