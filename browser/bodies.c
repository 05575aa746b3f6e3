#include "browser/bodies.h"

static GBytes *decode(const json_t *result, const char *key)
{
    if (!message_flag(result, "base64Encoded"))
        return g_bytes_new(message_text(result, key), json_string_length(json_object_get(result, key)));
    gsize size = 0;
    guchar *data = g_base64_decode(message_text(result, key), &size);
    return g_bytes_new_take(data, size);
}

/* Leaves `*body` NULL, and says why in `*refusal`, if no session that saw the request still has it. */
static bool ask(Tab *tab, const Exchange *exchange, const char *method, const char *key, GBytes **body, char **refusal,
                GError **error)
{
    const char *sessions[] = {exchange->last_session, exchange->first_session, tab->session};
    for (size_t i = 0; i < G_N_ELEMENTS(sessions) && !*body; i++) {
        if (i > 0 && g_str_equal(sessions[i], sessions[i - 1]))
            continue;
        g_clear_pointer(refusal, g_free);
        DevtoolsCommand command = {sessions[i], method, json_pack("{ss}", "requestId", exchange->id), 0, refusal};
        g_autoptr(json_t) result = devtools_call(tab->devtools, command, error);
        if (result)
            *body = decode(result, key);
        else if (!*refusal)
            return false;
    }
    return true;
}

static bool has_body(const LoadRequest *hop)
{
    return hop->status && hop->status != 204 && hop->status != 205 && hop->status != 304 &&
           !g_str_equal(hop->method, "HEAD") && !g_str_equal(hop->type, "Preflight");
}

static bool fetch_response_body(Tab *tab, const Exchange *exchange, LoadRequest *hop, GError **error)
{
    if (hop->body || !has_body(hop))
        return true;
    /* A fetch that the page never reads does not report its end, yet Chrome may hold all of it. */
    if (!ask(tab, exchange, "Network.getResponseBody", "body", &hop->body, &hop->body_failure, error))
        return false;
    if (!hop->body && !exchange->finished) {
        g_free(hop->body_failure);
        hop->body_failure = g_strdup(hop->failure ? hop->failure : "it had not ended when the page settled");
    }
    return true;
}

static bool fetch_request_body(Tab *tab, const Exchange *exchange, LoadRequest *last, GError **error)
{
    g_autofree char *refusal = NULL;
    if (last->has_request_body &&
        !ask(tab, exchange, "Network.getRequestPostData", "postData", &last->request_body, &refusal, error))
        return false;
    /* A redirect that keeps a body keeps it unchanged. */
    for (guint i = 0; last->request_body && i < exchange->hops->len; i++) {
        LoadRequest *hop = exchange->hops->pdata[i];
        if (hop->has_request_body && !hop->request_body)
            hop->request_body = g_bytes_ref(last->request_body);
    }
    return true;
}

static bool fetch(Tab *tab, const Exchange *exchange, GError **error)
{
    LoadRequest *hop = requests_last_hop(exchange);
    /* Events that come during a call may replace the exchange's sessions. */
    g_autofree char *first = g_strdup(exchange->first_session), *last = g_strdup(exchange->last_session);
    Exchange copy = *exchange;
    copy.first_session = first;
    copy.last_session = last;
    return !hop || (fetch_response_body(tab, &copy, hop, error) && fetch_request_body(tab, &copy, hop, error));
}

bool bodies_fetch_finished(Tab *tab, Requests *requests, GError **error)
{
    for (guint left = requests->finished.length; left > 0; left--)
        if (!fetch(tab, g_queue_pop_head(&requests->finished), error))
            return false;
    return true;
}

bool bodies_fetch_rest(Tab *tab, Requests *requests, GError **error)
{
    for (guint i = 0; i < requests->exchanges->len; i++)
        if (!fetch(tab, requests->exchanges->pdata[i], error))
            return false;
    return true;
}
