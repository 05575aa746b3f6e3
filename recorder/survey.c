#include "recorder/survey.h"

#include "base/url.h"
#include "browser/sockets.h"
#include "recorder/fit.h"

#include <math.h>

extern const char recorder_survey_js[];

/* A connect, a TLS 1.2 handshake and the server's greeting take four round trips. */
enum { STEP_ROUND_TRIPS = 4, LEAST_STEP_MS = 60, MOST_MS = 6000 };

typedef struct {
    const Network *network;
    GHashTable *hosts;
    json_t *origins;
} Plan;

static void consider(Plan *plan, const char *url)
{
    char *host = url_host(url);
    if (!host || !g_hash_table_add(plan->hosts, host) || json_array_size(plan->origins) == SURVEY_MOST_HOSTS)
        return;
    const HostGroup *group = network_find_group(plan->network, host);
    g_autofree char *origin = url_origin(url);
    if (!group || group->rtt_ms.basis != BASIS_MEASURED)
        json_array_append_new(plan->origins, json_from_text(origin));
}

static json_t *unmeasured_origins(const Network *network, const Load *load)
{
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Plan plan = {network, hosts, json_array()};
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if (request->on_network && request->status)
            consider(&plan, request->url);
    }
    for (guint i = 0; i < load->sockets->len; i++)
        consider(&plan, ((const LoadSocket *)load->sockets->pdata[i])->url);
    return plan.origins;
}

static bool is_listed(const json_t *origins, const char *origin)
{
    for (size_t i = 0; origin && i < json_array_size(origins); i++)
        if (g_str_equal(json_string_value(json_array_get(origins, i)), origin))
            return true;
    return false;
}

/* A fit knows a connection by its first request. */
static void name_connections(WireLog *log, const json_t *origins)
{
    g_ptr_array_set_size(log->requests, 0);
    for (guint i = 0; i < log->connections->len; i++) {
        WireConnection *connection = log->connections->pdata[i];
        if (!is_listed(origins, connection->origin) || isnan(connection->connect_end_us))
            continue;
        WireRequest *request = wire_log_add_request(log, "CONNECT", connection->origin);
        request->connection = connection;
        request->sent_us = fmax(connection->connect_end_us, connection->secure_us);
    }
}

WireLog *survey_run(Browser *browser, const LoadOptions *options, const GPtrArray *runs, GError **error)
{
    g_autoptr(Network) network = fit_hosts_alone(runs);
    g_autoptr(json_t) origins = unmeasured_origins(network, runs->pdata[runs->len - 1]);
    if (!json_array_size(origins))
        return NULL;
    double step_ms = fmin(LEAST_STEP_MS + STEP_ROUND_TRIPS * network_rtt_ms(network),
                          MOST_MS / (2.0 * (double)json_array_size(origins) + 1));
    g_autoptr(json_t) argument = json_pack("{sO sf}", "origins", origins, "stepMs", step_ms);
    /* Chrome shares no connection between sites, so a site of our own making finds none open. */
    g_autofree char *site = g_strdup_printf("https://survey-%08x.invalid/", g_random_int());
    LoadOptions elsewhere = {.url = site, .timeout_ms = options->timeout_ms};
    WireLog *log = load_script(browser, &elsewhere, recorder_survey_js, argument, error);
    if (log)
        name_connections(log, origins);
    return log;
}
