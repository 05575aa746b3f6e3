#include "recorder/fit.h"

#include "recorder/fit/steps.h"

#include <math.h>

struct Fit {
    GPtrArray *observations; /* one for each load, then the survey's and the probe's */
    Network *network;
};

static GPtrArray *observe(const GPtrArray *loads)
{
    GPtrArray *observations = g_ptr_array_new_with_free_func((GDestroyNotify)observation_free);
    for (guint i = 0; i < loads->len; i++)
        g_ptr_array_add(observations, observation_of_load(loads->pdata[i]));
    return observations;
}

Network *fit_hosts_alone(const GPtrArray *loads)
{
    g_autoptr(GPtrArray) observations = observe(loads);
    Network *network = network_new();
    fit_hosts(network, observations);
    return network;
}

Fit *fit_new(const GPtrArray *loads, const WireLog *survey, const WireLog *probe)
{
    GPtrArray *observations = observe(loads);
    if (survey)
        g_ptr_array_add(observations, observation_of_survey(survey));
    if (probe)
        g_ptr_array_add(observations, observation_of_probe(probe));

    Network *network = network_new();
    fit_hosts(network, observations);
    fit_link(network, observations);
    network_clamp(network);
    fit_tls(network, observations);
    network_clamp(network);
    fit_times(network, observations);
    fit_queued_round_trips(network, observations);
    fit_times(network, observations);
    fit_senders(network, observations);
    fit_times(network, observations);
    network_clamp(network);
    return g_memdup2(&(Fit){observations, network}, sizeof(Fit));
}

void fit_free(Fit *fit)
{
    if (!fit)
        return;
    g_ptr_array_unref(fit->observations);
    network_free(fit->network);
    g_free(fit);
}

Network *fit_steal_network(Fit *fit)
{
    return g_steal_pointer(&fit->network);
}

static ServerTimes times_of(const Exchange *exchange)
{
    const WireRequest *wire = exchange->wire;
    ServerTimes times = {.server_ms = exchange->server_us / 1000,
                         .idle = exchange->idle,
                         .pauses = exchange->pauses,
                         .encoded_bytes = wire->complete ? (int64_t)exchange->body_bytes : -1,
                         .hints_ms = NAN,
                         .upload_bytes = wire->upload_bytes};
    /* Hints come before the downloads that they cause, so nothing is queued ahead of them. */
    if (!isnan(wire->hints_us))
        times.hints_ms = fmax((wire->hints_us - wire->sent_us) / 1000 - exchange->group->rtt_ms.value, 0);
    for (guint i = 0; i < wire->decoded->len; i++)
        times.decoded_bytes += chunk_at(wire->decoded, i)->bytes;
    return times;
}

ServerTimes fit_server_times(const Fit *fit, guint run, const LoadRequest *request)
{
    const Observation *observation = fit->observations->pdata[run];
    const Exchange *exchange = g_hash_table_lookup(observation->by_request, request);
    if (exchange && !isnan(exchange->wire->headers_us))
        return times_of(exchange);
    /* The wire log missed it, so DevTools' wait is all that there is. */
    double wait_ms = request->first_byte_ms - request->sent_ms;
    return (ServerTimes){.server_ms = isnan(wait_ms) ? NAN : fmax(wait_ms - network_rtt_ms(fit->network), 0),
                         .encoded_bytes = -1,
                         .hints_ms = NAN};
}
