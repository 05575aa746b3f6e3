#include "browser/bodies.h"

#include "browser/refetch.h"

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
            *body = requests_decode(result, key);
        else if (!*refusal)
            return false;
    }
    return true;
}

static bool fetch_response_body(Tab *tab, const Exchange *exchange, LoadRequest *hop, GError **error)
{
    if ((hop->body && !hop->still_open) || !requests_has_body(hop))
        return true;
    if (exchange->read_bytes > TAB_BODY_MAX) {
        g_free(hop->body_failure);
        hop->body_failure = g_strdup_printf("it is past the limit of %d MB", TAB_BODY_MAX >> 20);
        return true;
    }
    /* A fetch that the page never reads does not report its end, yet Chrome may hold all of it. */
    GBytes *whole = NULL;
    if (!ask(tab, exchange, "Network.getResponseBody", "body", &whole, &hop->body_failure, error))
        return false;
    /* A renderer answers for a body that it has not kept, or has yet to get, with less than there is. */
    if (whole && g_bytes_get_size(whole) < (exchange->finished ? MIN(exchange->read_bytes, 1) : exchange->read_bytes)) {
        g_clear_pointer(&whole, g_bytes_unref);
        hop->body_failure = g_strdup("Chrome did not keep it");
    }
    if (whole) {
        g_bytes_unref(hop->body);
        hop->body = whole;
        hop->still_open = false;
    } else if (!exchange->finished) {
        g_free(hop->body_failure);
        const char *reason = hop->failure ? hop->failure : "the page had not read it to its end when it settled";
        hop->body_failure = hop->body ? NULL : g_strdup(reason);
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
    return refetch_unread(tab, requests, error);
}
