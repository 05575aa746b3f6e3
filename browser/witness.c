#include "browser/witness.h"

#include <string.h>

struct Witness {
    Devtools *devtools;
    GHashTable *sessions;
    GHashTable *readers; /* request id: the session, one of `sessions`, whose renderer read its body */
};

static json_t *buffer_sizes(void)
{
    return json_pack("{si si}", "maxTotalBufferSize", TAB_BODIES_MAX, "maxResourceBufferSize", TAB_BODY_MAX);
}

static json_t *auto_attach(void)
{
    return json_pack("{sb sb sb}", "autoAttach", true, "waitForDebuggerOnStart", true, "flatten", true);
}

static void adopt(Witness *witness, const json_t *attached)
{
    const char *session = message_text(attached, "sessionId");
    const char *type = message_text(json_object_get(attached, "targetInfo"), "type");
    if (g_str_equal(type, "iframe") || g_str_equal(type, "worker")) {
        g_hash_table_add(witness->sessions, g_strdup(session));
        devtools_post(witness->devtools, session, "Network.enable", buffer_sizes());
        devtools_post(witness->devtools, session, "Target.setAutoAttach", auto_attach());
    }
    devtools_post(witness->devtools, session, "Runtime.runIfWaitingForDebugger", NULL);
}

static void on_event(void *data, const DevtoolsEvent *event)
{
    Witness *witness = data;
    char *session = g_hash_table_lookup(witness->sessions, event->session);
    if (session && devtools_event_is(event, "Target.attachedToTarget"))
        adopt(witness, event->params);
    else if (session && devtools_event_is(event, "Network.dataReceived"))
        g_hash_table_insert(witness->readers, g_strdup(message_text(event->params, "requestId")), session);
}

Witness *witness_open(Tab *tab, GError **error)
{
    DevtoolsCommand attach = {.method = "Target.attachToTarget",
                              .params = json_pack("{ss sb}", "targetId", tab->id, "flatten", true)};
    g_autoptr(json_t) attached = devtools_call(tab->devtools, attach, error);
    if (!attached)
        return NULL;
    const char *session = message_text(attached, "sessionId");
    g_autoptr(Witness) witness = g_new(Witness, 1);
    *witness = (Witness){tab->devtools, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_hash_table_add(witness->sessions, g_strdup(session));
    devtools_listen(tab->devtools, on_event, witness);
    bool watching = devtools_run(tab->devtools, session, "Network.enable", buffer_sizes(), error) &&
                    devtools_run(tab->devtools, session, "Target.setAutoAttach", auto_attach(), error);
    return watching ? g_steal_pointer(&witness) : NULL;
}

void witness_close(Witness *witness)
{
    devtools_unlisten(witness->devtools, witness);
    g_hash_table_unref(witness->readers);
    g_hash_table_unref(witness->sessions);
    g_free(witness);
}

/* A part of a script or an image is of no use to a page. */
static bool is_read_as_it_comes(const Exchange *exchange, const LoadRequest *hop)
{
    static const char *const types[] = {"Fetch", "XHR", "EventSource", "Media", NULL};
    return g_strv_contains(types, hop->type) || (g_str_equal(hop->type, "Document") && exchange->read_bytes);
}

static void keep(const Exchange *exchange, LoadRequest *hop, const char *base64)
{
    gsize size = 0;
    g_autofree guchar *data = g_base64_decode(base64, &size);
    /* The renderer has let go of it. */
    if (size < exchange->read_bytes)
        return;
    const char *length = requests_header(hop, "content-length");
    bool is_whole = length && !requests_header(hop, "content-encoding") && size == g_ascii_strtoull(length, NULL, 10);
    hop->body = g_bytes_new_take(g_steal_pointer(&data), size);
    hop->still_open = !is_whole && (!hop->failure || strstr(hop->failure, "ERR_ABORTED"));
}

static bool fetch(Witness *witness, const Exchange *exchange, GError **error)
{
    LoadRequest *hop = requests_last_hop(exchange);
    if (!hop || exchange->finished || exchange->read_bytes > TAB_BODY_MAX || !requests_has_body(hop) ||
        !is_read_as_it_comes(exchange, hop))
        return true;
    const char *session = g_hash_table_lookup(witness->readers, exchange->id);
    if (!session) {
        keep(exchange, hop, "");
        return true;
    }
    g_autofree char *refusal = NULL;
    DevtoolsCommand command = {session, "Network.streamResourceContent", json_pack("{ss}", "requestId", exchange->id),
                               0, &refusal};
    g_autoptr(json_t) result = devtools_call(witness->devtools, command, error);
    if (result)
        keep(exchange, hop, message_text(result, "bufferedData"));
    return result || refusal;
}

bool witness_fetch(Witness *witness, const Requests *requests, GError **error)
{
    for (guint i = 0; i < requests->exchanges->len; i++)
        if (!fetch(witness, requests->exchanges->pdata[i], error))
            return false;
    return true;
}
