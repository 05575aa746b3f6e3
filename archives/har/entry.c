#include "archives/har/entry.h"

#include "archives/fields.h"
#include "archives/har/content.h"
#include "archives/har/kinds.h"
#include "archives/har/values.h"
#include "base/url.h"

#include <math.h>
#include <string.h>

enum { DAY_MS = 24 * 3600 * 1000 };

static void clear_message(void *message)
{
    g_bytes_unref(((HarMessage *)message)->payload);
}

void har_entry_free(HarEntry *entry)
{
    char *texts[] = {entry->page_id,       entry->method,       entry->url,     entry->priority,
                     entry->initiator_url, entry->request_type, entry->failure, entry->connection};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_array_unref(entry->request_headers);
    g_array_unref(entry->headers);
    g_array_unref(entry->messages);
    site_state_free(entry->sent_cookies);
    site_state_free(entry->set_cookies);
    g_bytes_unref(entry->request_body);
    g_bytes_unref(entry->partial_form);
    g_bytes_unref(entry->body);
    g_free(entry);
}

static void add_header(GArray *headers, const char *name, const char *value)
{
    Header header = {g_strstrip(g_ascii_strdown(name, -1)), g_strstrip(g_strdup(value))};
    g_array_append_val(headers, header);
}

/* Safari joins cookies with commas, which dates have too. This puts each on a line. */
static void part_cookies(char *header)
{
    for (char *comma = header; (comma = strstr(comma, ", ")); comma++)
        if (comma[2 + strcspn(comma + 2, "=;, ")] == '=')
            *comma = '\n';
}

static GArray *read_headers(const json_t *message)
{
    enum { MOST_PARTED = 200, MOST_NAME_BYTES = 64 }; /* each line takes a copy of the name */
    const json_t *list = json_object_get(message, "headers");
    GArray *headers = headers_new();
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = har_text_at(json_array_get(list, i), "name");
        g_autofree char *value = har_spell(json_object_get(json_array_get(list, i), "value"));
        if (!name || !value || *name == ':')
            continue;
        /* Browsers list the values of a repeated header a line each. With a CR, it is no list and is not sent. */
        bool sets_cookies = g_ascii_strcasecmp(name, "set-cookie") == 0;
        bool has_lines = sets_cookies || (!strchr(value, '\r') && strlen(name) <= MOST_NAME_BYTES);
        if (sets_cookies)
            part_cookies(value);
        for (char *rest = value; rest;)
            add_header(headers, name, strsep(&rest, has_lines && headers->len < MOST_PARTED ? "\n" : ""));
    }
    return headers;
}

static SiteState *read_cookies(const json_t *message)
{
    const json_t *list = json_object_get(message, "cookies");
    SiteState *jar = site_state_new();
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *json = json_array_get(list, i);
        g_autofree char *value = har_spell(json_object_get(json, "value"));
        Cookie cookie = {.name = (char *)json_text_at(json, "name"),
                         .value = value,
                         .domain = (char *)har_text_at(json, "domain"),
                         .path = (char *)har_text_at(json, "path"),
                         .same_site = (char *)har_text_at(json, "sameSite"),
                         .secure = json_is_true(json_object_get(json, "secure")),
                         .http_only = json_is_true(json_object_get(json, "httpOnly"))};
        if (cookie.name && value)
            site_state_add_cookie(jar, &cookie);
    }
    return jar;
}

static bool has_scheme(const char *url, const char *scheme)
{
    return g_ascii_strncasecmp(url, scheme, strlen(scheme)) == 0;
}

static bool has_socket_scheme(const char *url)
{
    return has_scheme(url, "ws:") || has_scheme(url, "wss:");
}

/* As a browser would send it; proxies and API clients write what was typed. NULL if it is no URL. */
static char *read_url(const char *given)
{
    g_autofree char *bare = g_strstrip(g_strndup(given, strcspn(given, "#")));
    g_autofree char *web = has_socket_scheme(bare) ? g_strconcat("http", bare + strlen("ws"), NULL) : g_strdup(bare);
    g_autofree char *escaped = g_uri_escape_string(web, "!$%&'()*+,/:;=?@[\\]^`{|}", FALSE);
    g_autoptr(GUri) uri = url_parse(escaped);
    return uri ? g_steal_pointer(&escaped) : NULL;
}

static const char *read_protocol(const char *version)
{
    static const char *const rows[][2] = {{"1.0", "http/1.0"}, {"1.1", "http/1.1"}, {"h3", "h3"}, {"/3", "h3"},
                                          {"quic", "h3"},      {"h2", "h2"},        {"/2", "h2"}};
    for (size_t i = 0; version && i < G_N_ELEMENTS(rows); i++)
        if (strcasestr(version, rows[i][0]))
            return rows[i][1];
    return NULL;
}

static void read_response(HarEntry *entry, const json_t *response)
{
    double status = har_number_at(response, "status");
    entry->status = status >= 100 && status <= 999 ? (int)status : 0;
    entry->protocol = read_protocol(har_text_at(response, "httpVersion"));
    entry->headers = read_headers(response);
    entry->set_cookies = read_cookies(response);
    const char *failures[] = {har_text_at(response, "_error"), har_text_at(response, "_failureText"),
                              har_text_at(json_object_get(response, "_error"), "message")};
    for (size_t i = 0; !entry->failure && i < G_N_ELEMENTS(failures); i++)
        entry->failure = g_strdup(failures[i]);

    const char *type = har_text_at(json_object_get(response, "content"), "mimeType");
    if (type && strchr(type, '/') && !strstr(type, "x-unknown") && !har_header(entry->headers, "content-type"))
        add_header(entry->headers, "content-type", type);
    const char *target = har_text_at(response, "redirectURL");
    if (target && entry->status / 100 == 3 && entry->status != 304 && !har_header(entry->headers, "location"))
        add_header(entry->headers, "location", target);
}

static double step_ms(const json_t *timings, const char *key)
{
    double ms = har_number_at(timings, key);
    return ms <= DAY_MS ? ms : NAN;
}

static HarTimings read_timings(const json_t *json, HarDialect dialect, bool is_secure)
{
    double connect_ms = step_ms(json, "connect"), tls_ms = is_secure ? step_ms(json, "ssl") : NAN;
    /* The standard counts ssl in connect as well. */
    bool is_apart = dialect == HAR_FIREFOX || dialect == HAR_MITMPROXY || tls_ms > connect_ms + 1;
    bool connected = connect_ms > 0;
    return (HarTimings){.blocked_ms = step_ms(json, "blocked"),
                        .dns_ms = step_ms(json, "dns"),
                        .tcp_ms = !connected ? NAN
                                  : is_apart ? connect_ms
                                             : fmax(connect_ms - fmax(tls_ms, 0), 0),
                        .tls_ms = connected && tls_ms > 0 ? tls_ms : NAN,
                        .send_ms = step_ms(json, "send"),
                        .wait_ms = step_ms(json, "wait") > 0 ? step_ms(json, "wait") : NAN,
                        .receive_ms = step_ms(json, "receive")};
}

static bool is_from_cache(const json_t *json, HarDialect dialect)
{
    const json_t *response = json_object_get(json, "response");
    const char *safari = har_text_at(json, "_fetchType");
    return har_text_at(json, "_fromCache") || json_is_true(json_object_get(json, "_fromCache")) ||
           json_is_true(json_object_get(json, "_wasFulfilled")) ||
           json_is_true(json_object_get(response, "_fetchedViaServiceWorker")) ||
           (safari && (strstr(safari, "Cache") || strstr(safari, "Worker"))) ||
           (dialect == HAR_FIREFOX && !(har_number_at(response, "headersSize") > 0) &&
            !(har_number_at(json, "time") > 0));
}

/* In `connection`, Firefox and later versions of Chrome write the server's port. */
static char *read_connection(const json_t *json, const char *url)
{
    g_autoptr(GUri) uri = url_parse(url);
    const json_t *id = json_object_get(json, json_object_get(json, "_connectionId") ? "_connectionId" : "connection");
    bool is_port = !json_object_get(json, "_connectionId") &&
                   (har_number(id) == 443 || har_number(id) == 80 || har_number(id) == g_uri_get_port(uri));
    g_autofree char *name = is_port || har_number(id) == 0 ? NULL : har_spell(id);
    return name && *name ? g_strjoin(" ", name, har_text_at(json, "serverIPAddress"), NULL) : NULL;
}

static double read_start_ms(const Har *har, const json_t *json)
{
    const char *text = har_text_at(json, "startedDateTime");
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, utc) : NULL;
    if (time && g_date_time_to_unix(time) >= 0)
        return 1000 * (double)g_date_time_to_unix(time) + g_date_time_get_microsecond(time) / 1000.0;
    return har->entries->len ? ((const HarEntry *)har->entries->pdata[har->entries->len - 1])->started_ms : NAN;
}

static const char *read_initiator(const json_t *initiator)
{
    const json_t *frames = json_object_get(json_object_get(initiator, "stack"), "callFrames");
    return har_text_at(har_text_at(initiator, "url") ? initiator : json_array_get(frames, 0), "url");
}

static void read_circumstances(const Har *har, HarEntry *entry, const json_t *json)
{
    const char *tls = har_text_at(json_object_get(json, "_securityDetails"), "protocol");
    const char *initiator = read_initiator(json_object_get(json, "_initiator"));
    entry->started_ms = read_start_ms(har, json);
    entry->page_id = har_spell(json_object_get(json, "pageref"));
    const char *priority = har_text_at(json, "_priority");
    entry->priority = priority && text_is_token(priority) ? g_strdup(priority) : NULL;
    entry->initiator_url = initiator ? read_url(initiator) : NULL;
    entry->from_cache = is_from_cache(json, har->dialect);
    entry->timings = read_timings(entry->from_cache ? NULL : json_object_get(json, "timings"), har->dialect,
                                  has_scheme(entry->url, "https:"));
    entry->connection = entry->from_cache ? NULL : read_connection(json, entry->url);
    entry->tls_version = !tls ? NAN : strstr(tls, "1.3") ? 1.3 : strstr(tls, "1.2") ? 1.2 : NAN;
}

static void count_bytes(Har *har, const HarEntry *entry)
{
    har->body_bytes += entry->body ? g_bytes_get_size(entry->body) : 0;
    har->body_bytes += entry->request_body ? g_bytes_get_size(entry->request_body) : 0;
    for (guint i = 0; i < entry->messages->len; i++)
        har->body_bytes += g_bytes_get_size(g_array_index(entry->messages, HarMessage, i).payload);
}

static bool add_entry(Har *har, const json_t *json, Span body, SideFiles *sides, GError **error)
{
    const json_t *request = json_object_get(json, "request"), *response = json_object_get(json, "response");
    const char *given = json_text_at(request, "url"), *verb = har_text_at(request, "method");
    if (!given)
        return error_set(error, "it has no request.url; name a file that was saved as HAR");
    g_autofree char *url = read_url(given), *method = g_ascii_strup(verb ? verb : "GET", -1);
    if (g_str_equal(method, "CONNECT"))
        return true;
    if (!url || !text_is_token(method)) {
        har->unreadable_count += url || has_scheme(given, "http") || !g_uri_peek_scheme(given);
        return true;
    }
    HarEntry *entry = g_new(HarEntry, 1);
    *entry = (HarEntry){.method = g_steal_pointer(&method),
                        .url = g_steal_pointer(&url),
                        .request_headers = read_headers(request),
                        .sent_cookies = read_cookies(request),
                        .encoded_bytes = NAN,
                        .messages = g_array_new(FALSE, FALSE, sizeof(HarMessage))};
    g_array_set_clear_func(entry->messages, clear_message);
    read_response(entry, response);
    read_circumstances(har, entry, json);
    g_ptr_array_add(har->entries, entry);
    kinds_classify(entry, har_text_at(json, "_resourceType"));
    entry->is_socket =
        has_socket_scheme(given) || (entry->status == 101 && (har_header(entry->request_headers, "sec-websocket-key") ||
                                                              json_object_get(json, "_webSocketMessages")));
    if (!body.start)
        body = har_span(json_object_get(json_object_get(response, "content"), "text"));
    ContentReader reader = {entry, har->dialect, sides};
    bool read = content_read_request(&reader, request, error) &&
                content_read_response(&reader, response, body, error) &&
                (!entry->is_socket || content_read_messages(&reader, json, error));
    count_bytes(har, entry);
    return read;
}

static Span member_of(Span object, const char *key)
{
    Span rest = outline_inside(object, '{');
    for (Outlined member; outline_member(&rest, &member) == OUTLINE_VALUE;)
        if (span_is(member.key, key))
            return member.text;
    return (Span){object.start, 0};
}

/* Whether it has only escapes that C has too. */
static bool has_simple_escapes(Span text)
{
    const char *end = text.start + text.length;
    for (const char *at = text.start; at < end && (at = memchr(at, '\\', (size_t)(end - at))); at += 2)
        if (!strchr("\"\\/bfnrt", at[1]))
            return false;
    return true;
}

/* jansson takes a string byte by byte, ten times slower than the rest of an import. A long body seldom needs it. Its
 * start is NULL if the entry has no such body. */
static Span find_plain_body(Span entry)
{
    enum { LONG_BYTES = 8192 };
    Span text = entry.length < LONG_BYTES ? (Span){entry.start, 0}
                                          : member_of(member_of(member_of(entry, "response"), "content"), "text");
    Span body = outline_inside(text, '"');
    bool is_plain = body.length && has_simple_escapes(body) && !memchr(body.start, '\n', body.length) &&
                    g_utf8_validate_len(body.start, body.length, NULL);
    return is_plain ? body : (Span){0};
}

/* NULL if it has no escapes. */
static char *unescape(Span body)
{
    g_autofree char *escaped =
        body.start && memchr(body.start, '\\', body.length) ? g_strndup(body.start, body.length) : NULL;
    return escaped ? g_strcompress(escaped) : NULL;
}

bool har_entry_read(Har *har, Span text, SideFiles *sides, size_t *lines_in, GError **error)
{
    Span body = find_plain_body(text);
    size_t before = body.start ? (size_t)(body.start - text.start) : text.length;
    g_autoptr(GString) copy = g_string_new_len(text.start, (gssize)before);
    g_string_append_len(copy, text.start + before + body.length, (gssize)(text.length - before - body.length));
    json_error_t problem;
    g_autoptr(json_t) json = json_parse_from_script(copy->str, JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY, &problem);
    g_autofree char *unescaped = unescape(body);
    if (json)
        return add_entry(har, json, unescaped ? (Span){unescaped, strlen(unescaped)} : body, sides, error);
    /* jansson's own message quotes the text, which may be a credential. */
    *lines_in = (size_t)MAX(problem.line - 1, 0);
    return error_set(error, "it is not %s; name the file as the browser or proxy saved it",
                     json_error_code(&problem) == json_error_invalid_utf8 ? "UTF-8" : "valid JSON");
}
