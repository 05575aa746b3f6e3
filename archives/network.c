#include "archives/network.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

enum { MAX_GROUPS = 2000, MAX_GROUP_HOSTS = 2000, USUAL_QUEUE_MS = 200 };

static const char *const bases[] = {"guess", "lower-bound", "measured", NULL};
static const char *const orders[] = {"priority", "first-priority", "arrival", "interleaved", NULL};
static const char *const congestions[] = {"cubic", "bbr", NULL};
static const char *const answers[] = {"no", "yes", NULL};

const FittedField network_fields[] = {
    {"bandwidthMbps", "bandwidth", "Mbit/s", offsetof(Network, bandwidth_mbps), 0.01, 20, 100000, NULL},
    {"uplinkMbps", "uplink", "Mbit/s", offsetof(Network, uplink_mbps), 0.01, 10, 100000, NULL},
    {"queueMs", "queue", "ms", offsetof(Network, queue_ms), 1, USUAL_QUEUE_MS, 60000, NULL},
    {"lossPercent", "random loss", "%", offsetof(Network, loss_percent), 0, 0, 50, NULL},
    {0},
};

const FittedField host_group_fields[] = {
    {"rttMs", "round trip", "ms", offsetof(HostGroup, rtt_ms), 0, 40, 60000, NULL},
    {"dnsMs", "DNS", "ms", offsetof(HostGroup, dns_ms), 0, 0, 60000, NULL},
    {"tlsVersion", "TLS version", "", offsetof(HostGroup, tls_version), 1.2, 1.3, 1.3, NULL},
    {"handshakeBytes", "handshake size", "bytes", offsetof(HostGroup, handshake_bytes), 0, 3000, 200000, NULL},
    {"handshakeMs", "handshake work", "ms", offsetof(HostGroup, handshake_ms), -60000, 0, 60000, NULL},
    {"greetingSegments", "greeting", "segments", offsetof(HostGroup, greeting_segments), 0, 2, 100, NULL},
    {"alreadyOpen", "already open", "", offsetof(HostGroup, already_open), 0, 0, 1, answers},
    {"openConnections", "connections open", "", offsetof(HostGroup, open_connections), 0, 1, 1000, NULL},
    {"keepAlive", "keeps connections", "", offsetof(HostGroup, keeps_alive), 0, 1, 1, answers},
    {"initialWindow", "initial window", "segments", offsetof(HostGroup, initial_window), 1, 10, 1000, NULL},
    {"congestionControl", "congestion control", "", offsetof(HostGroup, congestion), 0, 0, 1, congestions},
    {"order", "sends in order of", "", offsetof(HostGroup, order), 0, 0, 3, orders},
    {"sendBufferBytes", "send buffer", "bytes", offsetof(HostGroup, send_buffer_bytes), 1, 16384, 1 << 24, NULL},
    {"sendBufferGrowsAt", "buffer grows at", "segments", offsetof(HostGroup, buffer_grows_at), 0, GROWS_NEVER,
     GROWS_NEVER, NULL},
    {"recordBytes", "TLS record", "bytes", offsetof(HostGroup, record_bytes), 512, 16384, 16384, NULL},
    {"recordsGrowAtBytes", "records grow at", "bytes", offsetof(HostGroup, records_grow_at_bytes), 0, 0, GROWS_NEVER,
     NULL},
    {"maxStreams", "streams at once", "", offsetof(HostGroup, max_streams), 1, 100, 1000, NULL},
    {0},
};

const Fitted *fitted_member(const void *owner, const FittedField *field)
{
    return (const Fitted *)((const char *)owner + field->offset);
}

static Fitted *member(void *owner, const FittedField *field)
{
    return (Fitted *)((char *)owner + field->offset);
}

void fitted_set(Fitted *fitted, double value, Basis basis, const char *evidence_format, ...)
{
    va_list values;
    va_start(values, evidence_format);
    char *evidence = g_strdup_vprintf(evidence_format, values);
    va_end(values);
    g_free(fitted->evidence);
    *fitted = (Fitted){value, basis, evidence};
}

const char *basis_name(Basis basis)
{
    return bases[basis];
}

static void set_usual(void *owner, const FittedField *fields)
{
    for (const FittedField *field = fields; field->key; field++)
        member(owner, field)->value = field->usual;
}

static void free_evidence(void *owner, const FittedField *fields)
{
    for (const FittedField *field = fields; field->key; field++)
        g_free(member(owner, field)->evidence);
}

static void free_group(void *data)
{
    HostGroup *group = data;
    free_evidence(group, host_group_fields);
    g_ptr_array_unref(group->hosts);
    g_free(group->protocol);
    g_free(group);
}

Network *network_new(void)
{
    Network *network = g_new0(Network, 1);
    set_usual(network, network_fields);
    network->groups = g_ptr_array_new_with_free_func(free_group);
    return network;
}

void network_free(Network *network)
{
    if (!network)
        return;
    free_evidence(network, network_fields);
    g_ptr_array_unref(network->groups);
    g_free(network);
}

HostGroup *network_add_group(Network *network)
{
    HostGroup *group = g_new0(HostGroup, 1);
    set_usual(group, host_group_fields);
    group->hosts = g_ptr_array_new_with_free_func(g_free);
    group->protocol = g_strdup("h2");
    g_ptr_array_add(network->groups, group);
    return group;
}

HostGroup *network_find_group(const Network *network, const char *host)
{
    for (guint i = 0; host && i < network->groups->len; i++) {
        HostGroup *group = network->groups->pdata[i];
        if (*host ? g_ptr_array_find_with_equal_func(group->hosts, host, g_str_equal, NULL)
                  : group->hosts->len && g_hostname_is_ip_address(group->hosts->pdata[0]))
            return group;
    }
    return NULL;
}

bool host_group_speaks(const HostGroup *group, const char *protocol)
{
    return g_str_equal(group->protocol, protocol);
}

Peer host_group_peer(const HostGroup *group)
{
    return (Peer){
        .rtt_ns = (int64_t)(group->rtt_ms.value * 1e6),
        .initial_window = (uint32_t)group->initial_window.value,
        .congestion = (CongestionKind)group->congestion.value,
        .order = (Order)group->order.value,
        .send_buffer_bytes = (uint64_t)group->send_buffer_bytes.value,
        .buffer_grows_at = (uint32_t)group->buffer_grows_at.value,
        .record_bytes = (uint32_t)group->record_bytes.value,
        .records_grow_at_bytes = (uint64_t)group->records_grow_at_bytes.value,
    };
}

double network_rtt_ms(const Network *network)
{
    const HostGroup *first = network->groups->len ? network->groups->pdata[0] : NULL;
    return first ? first->rtt_ms.value : host_group_fields[0].usual;
}

double network_queue_ms(const Network *network)
{
    const Fitted *queue = &network->queue_ms;
    return queue->basis == BASIS_LOWER_BOUND ? MAX(2 * queue->value, USUAL_QUEUE_MS) : queue->value;
}

static void clamp_fields(void *owner, const FittedField *fields)
{
    for (const FittedField *field = fields; field->key; field++) {
        Fitted *fitted = member(owner, field);
        fitted->value = CLAMP(fitted->value, field->least, field->most);
    }
}

void network_clamp(Network *network)
{
    clamp_fields(network, network_fields);
    for (guint i = 0; i < network->groups->len; i++)
        clamp_fields(network->groups->pdata[i], host_group_fields);
}

static void write_fields(json_t *json, const void *owner, const FittedField *fields)
{
    json_t *evidence = json_object();
    for (const FittedField *field = fields; field->key; field++) {
        const Fitted *fitted = fitted_member(owner, field);
        json_object_set_new(json, field->key,
                            field->choices == answers ? json_boolean(fitted->value > 0)
                            : field->choices          ? json_string(field->choices[(int)fitted->value])
                                                      : json_from_number(fitted->value));
        json_object_set_new(
            evidence, field->key,
            json_pack("{ss so}", "basis", bases[fitted->basis], "from", json_from_text(fitted->evidence)));
    }
    json_object_set_new(json, "evidence", evidence);
}

json_t *network_to_json(const Network *network)
{
    json_t *json = json_pack("{so}", "rttMs", json_from_number(network_rtt_ms(network)));
    write_fields(json, network, network_fields);
    json_t *groups = json_array();
    for (guint i = 0; i < network->groups->len; i++) {
        const HostGroup *group = network->groups->pdata[i];
        json_t *item =
            json_pack("{so so}", "hosts", json_from_texts(group->hosts), "protocol", json_from_text(group->protocol));
        write_fields(item, group, host_group_fields);
        json_array_append_new(groups, item);
    }
    json_object_set_new(json, "hostGroups", groups);
    return json;
}

static int index_of(const char *const *names, const char *name)
{
    for (int i = 0; name && names[i]; i++)
        if (g_str_equal(names[i], name))
            return i;
    return -1;
}

/* A member that is absent stays a guess, so that the model can gain values without a new schema. */
static bool read_fields(const json_t *json, void *owner, const FittedField *fields, GError **error)
{
    for (const FittedField *field = fields; field->key; field++) {
        const json_t *given = json_object_get(json, field->key);
        if (!given)
            continue;
        double value = field->choices == answers ? (json_is_boolean(given) ? json_is_true(given) : -1)
                       : field->choices          ? index_of(field->choices, json_string_value(given))
                                                 : json_number_at(json, field->key, -INFINITY);
        if (value < field->least || value > field->most)
            return error_set(error, "the network's %s is not a possible value", field->key);
        const json_t *evidence = json_object_get(json_object_get(json, "evidence"), field->key);
        int basis = index_of(bases, json_text_at(evidence, "basis"));
        *member(owner, field) = (Fitted){value, (Basis)MAX(basis, 0), g_strdup(json_text_at(evidence, "from"))};
    }
    return true;
}

static bool is_host(const char *text)
{
    return text && *text && strlen(text) <= 253 && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789.-_:")];
}

static bool read_group(const json_t *json, HostGroup *group, GError **error)
{
    const json_t *hosts = json_object_get(json, "hosts");
    if (json_array_size(hosts) == 0 || json_array_size(hosts) > MAX_GROUP_HOSTS)
        return error_set(error, "a host group must have 1 to %d hosts", MAX_GROUP_HOSTS);
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const char *host = json_string_value(json_array_get(hosts, i));
        if (!is_host(host))
            return error_set(error, "a host group holds something that is not a host name");
        g_ptr_array_add(group->hosts, g_strdup(host));
    }
    if (json_text_at(json, "protocol")) {
        g_free(group->protocol);
        group->protocol = g_strdup(json_text_at(json, "protocol"));
    }
    return read_fields(json, group, host_group_fields, error);
}

Network *network_from_json(const json_t *json, GError **error)
{
    const json_t *groups = json_object_get(json, "hostGroups");
    if (!json_is_array(groups) || json_array_size(groups) > MAX_GROUPS) {
        error_set(error, "the network's hostGroups must be a list of at most %d groups", MAX_GROUPS);
        return NULL;
    }
    g_autoptr(Network) network = network_new();
    if (!read_fields(json, network, network_fields, error))
        return NULL;
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (!read_group(json_array_get(groups, i), network_add_group(network), error))
            return NULL;
    return g_steal_pointer(&network);
}

static const char *reason(const Fitted *fitted)
{
    return fitted->evidence ? fitted->evidence : "the recording does not show it";
}

static const char *name_of(const HostGroup *group)
{
    return group->hosts->len ? group->hosts->pdata[0] : "a host";
}

static void warn_of_groups(GPtrArray *warnings, const GPtrArray *groups, const char *words)
{
    g_autofree char *more =
        groups->len > 1 ? g_strdup_printf(" and %u more; inspect lists them", groups->len - 1) : NULL;
    if (groups->len)
        g_ptr_array_add(warnings, g_strconcat(words, " ", name_of(groups->pdata[0]), more, NULL));
}

void network_add_warnings(const Network *network, GPtrArray *warnings)
{
    const Fitted *bandwidth = &network->bandwidth_mbps;
    if (bandwidth->basis != BASIS_MEASURED)
        g_ptr_array_add(warnings,
                        g_strdup_printf("the bandwidth, %.1f Mbit/s, is %s (%s): a heavier build may be misjudged; "
                                        "record with the capacity probe, or give --bandwidth",
                                        bandwidth->value, bandwidth->basis == BASIS_GUESS ? "a guess" : "a lower bound",
                                        reason(bandwidth)));
    if (network->loss_percent.value > 0)
        g_ptr_array_add(
            warnings,
            g_strdup_printf(
                "the link loses packets, at a guess %.1f%% (%s): loads will vary, so use more --runs; --loss sets it",
                network->loss_percent.value, reason(&network->loss_percent)));
    const HostGroup *first = network->groups->len ? network->groups->pdata[0] : NULL;
    if (!network->groups->len)
        g_ptr_array_add(warnings,
                        g_strdup_printf("the round trip, %.0f ms, is a guess (no connection was seen); --rtt sets it",
                                        network_rtt_ms(network)));
    else if (first->order.basis == BASIS_GUESS)
        g_ptr_array_add(
            warnings,
            g_strdup_printf(
                "whether %s honours priorities is a guess (%s): a build that only changes priorities may be misjudged",
                name_of(first), reason(&first->order)));

    g_autoptr(GPtrArray) guessed = g_ptr_array_new();
    g_autoptr(GPtrArray) newer = g_ptr_array_new();
    for (guint i = 0; i < network->groups->len; i++) {
        HostGroup *group = network->groups->pdata[i];
        if (group->rtt_ms.basis != BASIS_MEASURED)
            g_ptr_array_add(guessed, group);
        if (host_group_speaks(group, "h3"))
            g_ptr_array_add(newer, group);
    }
    warn_of_groups(warnings, guessed, "the round trip is a guess for");
    warn_of_groups(warnings, newer, "HTTP/3 is replayed as HTTP/2 without the TCP round trip, so times may differ for");
}

static void list_doubts(GString *list, const void *owner, const FittedField *fields)
{
    for (const FittedField *field = fields; field->key; field++) {
        Basis basis = fitted_member(owner, field)->basis;
        if (basis != BASIS_MEASURED)
            g_string_append_printf(list, "%s%s (%s)", list->len ? ", " : "", field->key, bases[basis]);
    }
}

void network_add_doubts(const Network *network, GPtrArray *warnings)
{
    g_autoptr(GString) list = g_string_new(NULL);
    list_doubts(list, network, network_fields);
    if (network->groups->len)
        list_doubts(list, network->groups->pdata[0], host_group_fields);
    if (list->len)
        g_ptr_array_add(warnings,
                        g_strconcat("not measured, of the link and the page's own server: ", list->str, NULL));
}
