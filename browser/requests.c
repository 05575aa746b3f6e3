#include "browser/requests.h"

#include "base/url.h"

#include <math.h>
#include <string.h>

static void clear_header(void *data)
{
    LoadHeader *header = data;
    g_free(header->name);
    g_free(header->value);
}

void requests_free_hop(void *hop)
{
    LoadRequest *request = hop;
    g_free(request->method);
    g_free(request->url);
    g_free(request->type);
    g_free(request->initial_priority);
    g_free(request->priority);
    g_clear_pointer(&request->priority_changes, g_array_unref);
    g_free(request->initiator_type);
    g_free(request->initiator_url);
    g_strfreev(request->initiator_stack);
    g_free(request->failure);
    g_free(request->protocol);
    g_clear_pointer(&request->headers, g_array_unref);
    g_clear_pointer(&request->hints, g_array_unref);
    g_bytes_unref(request->body);
    g_free(request->body_failure);
    g_bytes_unref(request->request_body);
    g_free(request->request_content_type);
    g_free(request);
}

static void release_json(void *json)
{
    json_decref(json);
}

static void exchange_free(void *data)
{
    Exchange *exchange = data;
    g_free(exchange->id);
    g_free(exchange->first_session);
    g_free(exchange->last_session);
    g_free(exchange->sent_length);
    g_ptr_array_unref(exchange->hops);
    g_ptr_array_unref(exchange->raw_replies);
    g_free(exchange);
}

Requests *requests_new(Load *load, const char *main_frame, bool bodies)
{
    Requests *requests = g_new0(Requests, 1);
    requests->load = load;
    requests->main_frame = main_frame;
    requests->bodies = bodies;
    requests->exchanges = g_ptr_array_new_with_free_func(exchange_free);
    requests->by_id = g_hash_table_new(g_str_hash, g_str_equal);
    requests->preloaded = g_hash_table_new(g_str_hash, g_str_equal);
    return requests;
}

void requests_free(Requests *requests)
{
    g_queue_clear(&requests->finished);
    g_hash_table_unref(requests->by_id);
    g_hash_table_unref(requests->preloaded);
    g_ptr_array_unref(requests->exchanges);
    g_free(requests);
}

LoadRequest *requests_last_hop(const Exchange *exchange)
{
    return exchange && exchange->hops->len ? exchange->hops->pdata[exchange->hops->len - 1] : NULL;
}

const char *requests_header(const LoadRequest *hop, const char *name)
{
    for (guint i = 0; hop->headers && i < hop->headers->len; i++) {
        const LoadHeader *header = &g_array_index(hop->headers, LoadHeader, i);
        if (g_str_equal(header->name, name))
            return header->value;
    }
    return NULL;
}

bool requests_has_body(const LoadRequest *hop)
{
    return hop->status && hop->status != 204 && hop->status != 205 && hop->status != 304 &&
           !g_str_equal(hop->method, "HEAD") && !g_str_equal(hop->type, "Preflight");
}

GBytes *requests_decode(const json_t *result, const char *key)
{
    if (!message_flag(result, "base64Encoded"))
        return g_bytes_new(message_text(result, key), json_string_length(json_object_get(result, key)));
    gsize size = 0;
    guchar *data = g_base64_decode(message_text(result, key), &size);
    return g_bytes_new_take(data, size);
}

static Exchange *exchange_for(Requests *requests, const char *id)
{
    Exchange *exchange = g_hash_table_lookup(requests->by_id, id);
    if (exchange)
        return exchange;
    exchange = g_new0(Exchange, 1);
    exchange->id = g_strdup(id);
    exchange->hops = g_ptr_array_new();
    exchange->raw_replies = g_ptr_array_new_with_free_func(release_json);
    g_ptr_array_add(requests->exchanges, exchange);
    g_hash_table_insert(requests->by_id, exchange->id, exchange);
    return exchange;
}

static void replace_text(char **place, const char *text)
{
    g_free(*place);
    *place = g_strdup(text);
}

static double event_time_ms(const json_t *params)
{
    return json_number_at(params, "timestamp", NAN) * 1000;
}

static uint64_t encoded_bytes(const json_t *object)
{
    return (uint64_t)fmax(json_number_at(object, "encodedDataLength", 0), 0);
}

static GArray *read_headers(json_t *headers)
{
    GArray *list = g_array_new(false, false, sizeof(LoadHeader));
    g_array_set_clear_func(list, clear_header);
    for (void *at = json_object_iter(headers); at; at = json_object_iter_next(headers, at)) {
        const char *name = json_object_iter_key(at), *joined = message_text(headers, name);
        g_auto(GStrv) values = *joined ? g_strsplit(joined, "\n", -1) : g_strdupv((char *[]){"", NULL});
        for (char **value = values; *value && *name != ':'; value++) {
            LoadHeader header = {g_ascii_strdown(name, -1), g_strdup(*value)};
            g_array_append_val(list, header);
        }
    }
    return list;
}

static void set_headers(LoadRequest *hop, json_t *headers)
{
    g_array_unref(hop->headers);
    hop->headers = read_headers(headers);
}

static double phase_ms(const json_t *timing, const char *phase)
{
    double offset_ms = json_number_at(timing, phase, -1);
    return offset_ms < 0 ? NAN : json_number_at(timing, "requestTime", NAN) * 1000 + offset_ms;
}

static void set_response(Requests *requests, LoadRequest *hop, const json_t *response)
{
    json_t *headers = json_object_get(response, "headers");
    hop->status = (int)json_number_at(response, "status", 0);
    replace_text(&hop->protocol, message_text(response, "protocol"));
    set_headers(hop, headers);
    hop->transfer_bytes = hop->header_bytes = encoded_bytes(response);
    /* No event tells of a preload by Early Hints, so the request that finds it in the cache stands for it. */
    bool is_preload = message_flag(response, "fromEarlyHints") && g_hash_table_add(requests->preloaded, hop->url);
    if ((message_flag(response, "fromDiskCache") && !is_preload) || message_flag(response, "fromPrefetchCache") ||
        message_flag(response, "fromServiceWorker") || message_header(headers, "non-authoritative-reason"))
        hop->on_network = false;
    /* What comes from the memory cache bears the times of the request that filled it. */
    const json_t *timing = hop->on_network ? json_object_get(response, "timing") : NULL;
    hop->sent_ms = phase_ms(timing, "sendStart");
    hop->first_byte_ms = phase_ms(timing, "receiveHeadersEnd");
}

static char **initiator_stack(const json_t *initiator)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStrvBuilder) urls = g_strv_builder_new();
    for (const json_t *stack = json_object_get(initiator, "stack"); stack; stack = json_object_get(stack, "parent")) {
        const json_t *frames = json_object_get(stack, "callFrames");
        for (size_t i = 0; i < json_array_size(frames); i++) {
            const char *url = message_text(json_array_get(frames, i), "url");
            if (*url && g_hash_table_add(seen, (void *)url))
                g_strv_builder_add(urls, url);
        }
    }
    return g_hash_table_size(seen) ? g_strv_builder_end(urls) : NULL;
}

/* The innermost frame that has a URL; else the initiator itself, which has a place if it is the parser. */
static const json_t *initiator_place(const json_t *initiator)
{
    for (const json_t *stack = json_object_get(initiator, "stack"); stack; stack = json_object_get(stack, "parent")) {
        const json_t *frames = json_object_get(stack, "callFrames");
        for (size_t i = 0; i < json_array_size(frames); i++)
            if (*message_text(json_array_get(frames, i), "url"))
                return json_array_get(frames, i);
    }
    return initiator;
}

static int counted_from_one(const json_t *place, const char *key)
{
    return (int)CLAMP(json_number_at(place, key, -1) + 1, 0, G_MAXINT);
}

static void change_priority(LoadRequest *hop, const json_t *params)
{
    replace_text(&hop->priority, message_text(params, "newPriority"));
    if (!hop->priority_changes)
        hop->priority_changes = g_array_new(false, false, sizeof(PriorityChange));
    PriorityChange change = {event_time_ms(params) - hop->start_ms, g_intern_string(hop->priority)};
    g_array_append_val(hop->priority_changes, change);
}

/* NULL unless the event holds every part: it leaves out blobs and files. */
static GBytes *join_request_body(const json_t *entries)
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *base64 = json_text_at(json_array_get(entries, i), "bytes");
        if (!base64)
            return NULL;
        gsize size = 0;
        g_autofree guchar *part = g_base64_decode(base64, &size);
        g_byte_array_append(body, part, (guint)size);
    }
    return json_array_size(entries) ? g_byte_array_free_to_bytes(g_steal_pointer(&body)) : NULL;
}

static LoadRequest *hop_new(const json_t *params)
{
    const json_t *sent = json_object_get(params, "request"), *initiator = json_object_get(params, "initiator");
    const char *type = message_says(initiator, "type", "preflight") ? "Preflight" : json_text_at(params, "type");
    LoadRequest *hop = g_new0(LoadRequest, 1);
    hop->method = g_strdup(message_text(sent, "method"));
    hop->url = g_strdup(message_text(sent, "url"));
    hop->type = g_strdup(type ? type : "Other");
    hop->initial_priority = g_strdup(message_text(sent, "initialPriority"));
    hop->priority = g_strdup(hop->initial_priority);
    hop->initiator_type = g_strdup(message_text(initiator, "type"));
    hop->initiator_stack = initiator_stack(initiator);
    const char *named = *message_text(initiator, "url") ? message_text(initiator, "url") : NULL;
    hop->initiator_url = g_strdup(hop->initiator_stack ? hop->initiator_stack[0] : named);
    hop->initiator_line = counted_from_one(initiator_place(initiator), "lineNumber");
    hop->initiator_column = counted_from_one(initiator_place(initiator), "columnNumber");
    hop->on_network = true;
    hop->headers = read_headers(NULL);
    hop->start_ms = event_time_ms(params);
    hop->sent_ms = hop->first_byte_ms = hop->end_ms = NAN;
    hop->has_request_body = message_flag(sent, "hasPostData");
    if (hop->has_request_body) {
        hop->request_body = join_request_body(json_object_get(sent, "postDataEntries"));
        hop->request_content_type = g_strdup(message_header(json_object_get(sent, "headers"), "content-type"));
    }
    return hop;
}

static void on_request(Requests *requests, const DevtoolsEvent *event)
{
    const json_t *params = event->params, *redirect = json_object_get(params, "redirectResponse");
    g_autoptr(GUri) uri = url_parse(message_text(json_object_get(params, "request"), "url"));
    Exchange *exchange = exchange_for(requests, message_text(params, "requestId"));
    LoadRequest *earlier = requests_last_hop(exchange);
    /* Both a parent and its child may announce one request. */
    if (earlier && !redirect)
        return;
    if (earlier) {
        set_response(requests, earlier, redirect);
        earlier->end_ms = isnan(earlier->first_byte_ms) ? event_time_ms(params) : earlier->first_byte_ms;
    }
    if (!uri)
        return;
    LoadRequest *hop = hop_new(params);
    g_ptr_array_add(exchange->hops, hop);
    g_ptr_array_add(requests->load->requests, hop);
    replace_text(&exchange->first_session, event->session);
    replace_text(&exchange->last_session, event->session);
}

static void on_failure(LoadRequest *hop, const json_t *params)
{
    const char *reason = json_text_at(params, "blockedReason"), *text = message_text(params, "errorText");
    hop->blocked = g_strcmp0(reason, "inspector") == 0 || g_str_has_prefix(text, "net::ERR_BLOCKED_BY_CLIENT");
    hop->end_ms = event_time_ms(params);
    if (reason || hop->blocked)
        hop->on_network = hop->status != 0;
    /* Chrome reports a response that has no body to read as cancelled. */
    bool is_whole =
        (hop->status == 204 || (hop->status && g_str_equal(hop->method, "HEAD"))) && message_flag(params, "canceled");
    if (!is_whole)
        replace_text(&hop->failure, *text ? text : reason ? reason : "failed");
}

static void on_hop_event(Requests *requests, Exchange *exchange, LoadRequest *hop, const DevtoolsEvent *event)
{
    const json_t *params = event->params;
    if (devtools_event_is(event, "Network.responseReceived")) {
        set_response(requests, hop, json_object_get(params, "response"));
        replace_text(&exchange->last_session, event->session);
    } else if (devtools_event_is(event, "Network.dataReceived")) {
        hop->transfer_bytes += encoded_bytes(params);
        exchange->read_bytes += (uint64_t)fmax(json_number_at(params, "dataLength", 0), 0);
    } else if (devtools_event_is(event, "Network.responseReceivedEarlyHints") && !hop->hints) {
        hop->hints = read_headers(json_object_get(params, "headers")); /* Chrome heeds only the first */
    } else if (devtools_event_is(event, "Network.requestServedFromCache")) {
        hop->on_network = false;
    } else if (devtools_event_is(event, "Network.resourceChangedPriority")) {
        change_priority(hop, params);
    } else if (devtools_event_is(event, "Network.loadingFailed")) {
        on_failure(hop, params);
    } else if (devtools_event_is(event, "Network.loadingFinished")) {
        hop->end_ms = event_time_ms(params);
        hop->transfer_bytes = MAX(encoded_bytes(params), hop->header_bytes);
        exchange->finished = true;
        replace_text(&exchange->last_session, event->session);
        if (requests->bodies)
            g_queue_push_tail(&requests->finished, exchange);
    }
}

static void on_sent(Exchange *exchange, const json_t *headers)
{
    if (!exchange->was_sent)
        exchange->sent_length = g_strdup(message_header(headers, "content-length"));
    exchange->was_sent |= json_object_size(headers) > 0;
}

void requests_note_event(Requests *requests, const DevtoolsEvent *event)
{
    const char *id = message_text(event->params, "requestId");
    const json_t *frame = json_object_get(event->params, "frame");
    Exchange *exchange = g_hash_table_lookup(requests->by_id, id);
    LoadRequest *hop = requests_last_hop(exchange);
    if (devtools_event_is(event, "Network.requestWillBeSent"))
        on_request(requests, event);
    else if (devtools_event_is(event, "Network.requestWillBeSentExtraInfo"))
        on_sent(exchange_for(requests, id), json_object_get(event->params, "headers"));
    else if (devtools_event_is(event, "Network.responseReceivedExtraInfo"))
        g_ptr_array_add(exchange_for(requests, id)->raw_replies, json_incref((json_t *)event->params));
    else if (devtools_event_is(event, "Page.frameNavigated") && message_says(frame, "id", requests->main_frame))
        requests->page = g_hash_table_lookup(requests->by_id, message_text(frame, "loaderId"));
    else if (hop && isnan(hop->end_ms))
        on_hop_event(requests, exchange, hop, event);
}

LoadRequest *requests_add_preload(Requests *requests, const char *url, int status, json_t *headers)
{
    const LoadRequest *page = requests_last_hop(requests->page);
    g_autoptr(json_t) params = json_pack("{s{ss so} s{ss ss}}", "request", "method", "GET", "url", json_from_text(url),
                                         "initiator", "type", "preload", "url", page->url);
    LoadRequest *hop = hop_new(params);
    hop->start_ms = fmax(page->start_ms, page->sent_ms);
    hop->status = status;
    set_headers(hop, headers);
    g_ptr_array_add(requests->load->requests, hop);
    return hop;
}

/* DevTools leaves files on disk out of a body, and does not mention one that is a stream. What was sent shows both. */
static void check_request_bodies(const Exchange *exchange)
{
    const char *length = exchange->sent_length;
    for (guint i = 0; exchange->was_sent && i < exchange->hops->len; i++) {
        LoadRequest *hop = exchange->hops->pdata[i];
        if (!length && (g_str_equal(hop->method, "POST") || g_str_equal(hop->method, "PUT")))
            hop->has_request_body = true;
        if (length && hop->request_body && g_bytes_get_size(hop->request_body) != g_ascii_strtoull(length, NULL, 10))
            g_clear_pointer(&hop->request_body, g_bytes_unref);
    }
}

/* The renderer joins repeated headers and hides some. The raw ones come in order, but at any time. */
static void use_raw_headers(const Exchange *exchange)
{
    guint next = 0;
    for (guint i = 0; i < exchange->hops->len && next < exchange->raw_replies->len; i++) {
        LoadRequest *hop = exchange->hops->pdata[i];
        const json_t *reply = exchange->raw_replies->pdata[next];
        if (hop->on_network && json_number_at(reply, "statusCode", -1) == hop->status) {
            set_headers(hop, json_object_get(reply, "headers"));
            next++;
        }
    }
}

static int compare_starts(const void *left, const void *right)
{
    double left_ms = (*(LoadRequest *const *)left)->start_ms, right_ms = (*(LoadRequest *const *)right)->start_ms;
    return (left_ms > right_ms) - (left_ms < right_ms);
}

void requests_finish(Requests *requests)
{
    for (guint i = 0; i < requests->exchanges->len; i++) {
        use_raw_headers(requests->exchanges->pdata[i]);
        check_request_bodies(requests->exchanges->pdata[i]);
    }
    LoadRequest *page = requests_last_hop(requests->page);
    if (page)
        page->is_page = true;
    Load *load = requests->load;
    double origin_ms = load->origin_us / 1000;
    for (guint i = 0; i < load->requests->len; i++) {
        LoadRequest *hop = load->requests->pdata[i];
        hop->start_ms -= origin_ms;
        hop->sent_ms -= origin_ms;
        hop->first_byte_ms -= origin_ms;
        hop->end_ms -= origin_ms;
    }
    g_ptr_array_sort(load->requests, compare_starts);
}
