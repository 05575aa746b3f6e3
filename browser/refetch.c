#include "browser/refetch.h"

#include "base/url.h"

enum { MOST_UNREAD_BYTES = 16 * 1000 * 1000, MOST_PRELOADS = 100, READ_BYTES = 1024 * 1024 };

/* DevTools' LoadNetworkResourcePageResult, and its body, which is NULL unless all of it came. */
typedef struct {
    json_t *resource;
    GBytes *body;
} Copy;

static void copy_clear(Copy *copy)
{
    json_decref(copy->resource);
    g_bytes_unref(copy->body);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Copy, copy_clear)

static GBytes *read_stream(Tab *tab, const char *handle, GError **error)
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    for (bool ended = false; !ended;) {
        g_autoptr(json_t) piece =
            tab_call(tab, "IO.read", json_pack("{ss si}", "handle", handle, "size", READ_BYTES), error);
        if (!piece)
            return NULL;
        g_autoptr(GBytes) bytes = requests_decode(piece, "data");
        g_byte_array_append(body, g_bytes_get_data(bytes, NULL), (guint)g_bytes_get_size(bytes));
        ended = message_flag(piece, "eof");
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&body));
}

static bool fetch(Tab *tab, const char *url, Copy *copy, GError **error)
{
    g_autofree char *refusal = NULL;
    json_t *params = json_pack("{ss so s{sb sb}}", "frameId", tab->id, "url", json_from_text(url), "options",
                               "disableCache", false, "includeCredentials", true);
    DevtoolsCommand command = {tab->session, "Network.loadNetworkResource", params, tab_timeout_ms(tab), &refusal};
    g_autoptr(json_t) result = devtools_call(tab->devtools, command, error);
    copy->resource = json_incref(json_object_get(result, "resource"));
    const char *handle = json_text_at(copy->resource, "stream");
    if (handle)
        return (copy->body = read_stream(tab, handle, error));
    return result || refusal;
}

static bool is_unread(const Exchange *exchange, const LoadRequest *hop)
{
    const char *length = hop ? requests_header(hop, "content-length") : NULL;
    return length && g_ascii_strtoull(length, NULL, 10) <= MOST_UNREAD_BYTES && !exchange->finished &&
           !exchange->read_bytes && !hop->failure && (!hop->body || hop->still_open) && hop->status == 200 &&
           g_str_equal(hop->method, "GET") && g_str_equal(hop->type, "Fetch");
}

/* The second request lacks the page's own headers, so its answer may be another one. */
static bool is_like(const Copy *copy, const LoadRequest *hop)
{
    static const char *const names[] = {"content-length", "content-type", "content-encoding", "etag"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_strcmp0(message_header(json_object_get(copy->resource, "headers"), names[i]),
                      requests_header(hop, names[i])) != 0)
            return false;
    return copy->body && json_number_at(copy->resource, "httpStatusCode", 0) == hop->status;
}

static bool fetch_download(Tab *tab, LoadRequest *hop, GError **error)
{
    g_auto(Copy) copy = {0};
    if (!fetch(tab, hop->url, &copy, error))
        return false;
    if (is_like(&copy, hop)) {
        g_bytes_unref(hop->body);
        hop->body = g_steal_pointer(&copy.body);
        hop->still_open = false;
        g_clear_pointer(&hop->body_failure, g_free);
    }
    return true;
}

static void add_preloads(GPtrArray *urls, const char *base, const char *link)
{
    g_autoptr(GRegex) preload =
        g_regex_new("<([^>#]*+)[^>]*+>[^<]*?;\\s*rel\\s*=\\s*\"?(module)?preload", G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(preload, link, 0, &match); g_match_info_matches(match) && urls->len < MOST_PRELOADS;
         g_match_info_next(match, NULL)) {
        g_autofree char *reference = g_match_info_fetch(match, 1);
        g_autofree char *url = url_resolve(base, reference);
        g_autoptr(GUri) parsed = url ? url_parse(url) : NULL;
        if (parsed)
            g_ptr_array_add(urls, g_steal_pointer(&url));
    }
}

/* Chrome heeds the hints of the main frame alone, and not over HTTP/1. */
static GPtrArray *list_preloads(const Exchange *page)
{
    GPtrArray *urls = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; page && i < page->hops->len; i++) {
        const LoadRequest *hop = page->hops->pdata[i];
        bool heeded = hop->hints && hop->protocol && !g_str_has_prefix(hop->protocol, "http/1");
        for (guint k = 0; heeded && k < hop->hints->len; k++) {
            const LoadHeader *header = &g_array_index(hop->hints, LoadHeader, k);
            if (g_str_equal(header->name, "link"))
                add_preloads(urls, hop->url, header->value);
        }
    }
    return urls;
}

static gboolean is_for(const void *request, const void *url)
{
    const LoadRequest *hop = request;
    return (hop->on_network || hop->blocked) && g_str_equal(hop->url, url);
}

static bool fetch_preload(Tab *tab, Requests *requests, const char *url, GError **error)
{
    if (g_ptr_array_find_with_equal_func(requests->load->requests, url, is_for, NULL))
        return true;
    g_auto(Copy) copy = {0};
    if (!fetch(tab, url, &copy, error))
        return false;
    if (copy.body)
        requests_add_preload(requests, url, (int)json_number_at(copy.resource, "httpStatusCode", 0),
                             json_object_get(copy.resource, "headers"))
            ->body = g_steal_pointer(&copy.body);
    return true;
}

bool refetch_unread(Tab *tab, Requests *requests, GError **error)
{
    for (guint i = 0; i < requests->exchanges->len; i++) {
        const Exchange *exchange = requests->exchanges->pdata[i];
        LoadRequest *hop = requests_last_hop(exchange);
        if (is_unread(exchange, hop) && !fetch_download(tab, hop, error))
            return false;
    }
    g_autoptr(GPtrArray) preloads = list_preloads(requests->page);
    for (guint i = 0; i < preloads->len; i++)
        if (!fetch_preload(tab, requests, preloads->pdata[i], error))
            return false;
    return true;
}
