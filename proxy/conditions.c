#include "proxy/conditions.h"

#include <math.h>

static const struct {
    const char *name;
    double bandwidth_mbps, uplink_mbps, rtt_ms, queue_ms;
} presets[] = {
    {"slow", 1.6, 0.75, 150, 400}, {"3g", 1.6, 0.75, 300, 400}, {"4g", 9, 3, 80, 200},
    {"cable", 30, 5, 28, 100},     {"far", 50, 10, 200, 200},   {"fiber", 300, 100, 6, 20},
};

Conditions conditions_recorded(void)
{
    return (Conditions){
        .bandwidth_mbps = NAN, .uplink_mbps = NAN, .rtt_ms = NAN, .queue_ms = NAN, .wire_kb = NAN, .loss_percent = NAN};
}

static void fill(double *value, double otherwise)
{
    if (isnan(*value))
        *value = otherwise;
}

bool conditions_apply_preset(Conditions *conditions, const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(presets); i++) {
        if (g_ascii_strcasecmp(name, presets[i].name) == 0) {
            fill(&conditions->bandwidth_mbps, presets[i].bandwidth_mbps);
            fill(&conditions->uplink_mbps, presets[i].uplink_mbps);
            fill(&conditions->rtt_ms, presets[i].rtt_ms);
            fill(&conditions->queue_ms, presets[i].queue_ms);
            fill(&conditions->loss_percent, 0);
            return true;
        }
        g_string_append_printf(names, "%s%s", i ? ", " : "", presets[i].name);
    }
    return error_set(error, "there is no network called \"%s\"; use one of %s", name, names->str);
}

Conditions conditions_resolve(const Conditions *conditions, const Network *network)
{
    Conditions resolved = *conditions;
    if (resolved.trace)
        resolved.bandwidth_mbps = link_trace_mean_mbps(resolved.trace);
    fill(&resolved.bandwidth_mbps, network->bandwidth_mbps.value);
    /* An uplink that carries acknowledgements for a faster link than the recorded one must be faster too. */
    fill(&resolved.uplink_mbps,
         network->uplink_mbps.value * MAX(1, resolved.bandwidth_mbps / network->bandwidth_mbps.value));
    fill(&resolved.rtt_ms, network_rtt_ms(network));
    fill(&resolved.loss_percent, network->loss_percent.value);
    fill(&resolved.queue_ms, network_queue_ms(network));
    fill(&resolved.wire_kb, resolved.queue_ms * resolved.bandwidth_mbps / 8);
    resolved.queue_ms = resolved.wire_kb * 8 / resolved.bandwidth_mbps;
    return resolved;
}
