/* What each server speaks, and whether it keeps its connections. */
#include "recorder/fit/steps.h"

#include <string.h>

static const char *protocol_of(const Exchange *opener)
{
    const WireConnection *connection = opener->wire->connection;
    return connection->http3 ? "h3" : connection->http2 ? "h2" : "http/1.1";
}

/* A replay has to choose before it knows the port, so the first connection of most runs decides. A plain one shows
 * nothing of what the host speaks over TLS. */
static void fit_protocol(HostGroup *group, const GPtrArray *openers)
{
    static const char *const protocols[] = {"http/1.1", "h2", "h3"};
    guint votes[G_N_ELEMENTS(protocols)] = {0};
    const Observation *voted = NULL;
    for (guint i = 0; i < openers->len; i++) {
        const Exchange *opener = openers->pdata[i];
        if (opener->observation == voted || !g_str_has_prefix(opener->wire->url, "https:"))
            continue;
        voted = opener->observation;
        for (size_t p = 0; p < G_N_ELEMENTS(protocols); p++)
            votes[p] += g_str_equal(protocol_of(opener), protocols[p]);
    }
    size_t chosen = 0;
    for (size_t p = 1; p < G_N_ELEMENTS(protocols); p++)
        chosen = votes[p] > votes[chosen] ? p : chosen;
    g_free(group->protocol);
    group->protocol = g_strdup(protocols[chosen]);
}

static bool ends_connection(const LoadRequest *request)
{
    bool ends = g_strcmp0(request->protocol, "http/1.0") == 0;
    for (guint i = 0; request->headers && i < request->headers->len; i++) {
        const LoadHeader *header = &g_array_index(request->headers, LoadHeader, i);
        if (!g_str_equal(header->name, "connection"))
            continue;
        g_autofree char *value = g_ascii_strdown(header->value, -1);
        ends = strstr(value, "close") || (ends && !strstr(value, "keep-alive"));
    }
    return ends;
}

static void fit_keep_alive(HostGroup *group, const GPtrArray *observations)
{
    guint responses = 0, closings = 0;
    for (guint o = 0; o < observations->len; o++) {
        const GPtrArray *exchanges = ((const Observation *)observations->pdata[o])->exchanges;
        for (guint i = 0; i < exchanges->len; i++) {
            const Exchange *exchange = exchanges->pdata[i];
            if (exchange->group != group || !exchange->page || !exchange->wire->status)
                continue;
            responses++;
            closings += ends_connection(exchange->page);
        }
    }
    if (responses)
        fitted_set(&group->keeps_alive, 2 * closings <= responses, BASIS_MEASURED,
                   "%u of %u responses closed their connection", closings, responses);
}

void fit_protocols(HostGroup *group, const GPtrArray *openers, const GPtrArray *observations)
{
    fit_protocol(group, openers);
    fit_keep_alive(group, observations);
}
