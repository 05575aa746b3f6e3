#include "archives/export/members.h"

#include <math.h>
#include <string.h>

#define PAGE_ID "page_1"

double members_origin_ms(const Archive *archive)
{
    return floor(archive->clock_ms > 0 ? archive->clock_ms : (double)archive->recorded_at_s * 1000);
}

static json_t *date_at(const Archive *archive, double offset_ms)
{
    const double last_ms = 253402300799999; /* of the year 9999 */
    int64_t ms = llround(fmin(members_origin_ms(archive) + offset_ms, last_ms));
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(ms / 1000);
    g_autofree char *seconds = g_date_time_format(time, "%Y-%m-%dT%H:%M:%S");
    return json_sprintf("%s.%03dZ", seconds, (int)(ms % 1000));
}

json_t *members_of_log(const Archive *archive)
{
    json_t *timings = json_pack("{si si}", "onContentLoad", -1, "onLoad", -1);
    if (!isnan(archive->field_ms[ROW_FCP]))
        json_object_set_new(timings, "_firstContentfulPaint", json_from_number(archive->field_ms[ROW_FCP]));
    if (!isnan(archive->field_ms[ROW_LCP]))
        json_object_set_new(timings, "_largestContentfulPaint", json_from_number(archive->field_ms[ROW_LCP]));
    json_t *log = json_pack("{ss s{ss ss} s[{so ss so so}]}", "version", "1.2", "creator", "name", "Reprise", "version",
                            REPRISE_VERSION, "pages", "startedDateTime", date_at(archive, 0), "id", PAGE_ID, "title",
                            json_from_text(archive->url), "pageTimings", timings);
    const char *slash = archive->chrome_version ? strchr(archive->chrome_version, '/') : NULL;
    if (slash)
        json_object_set_new(log, "browser",
                            json_pack("{ss so}", "name", "Chrome", "version", json_from_text(slash + 1)));
    return log;
}

static void add_pair(json_t *list, const char *name, const char *value)
{
    json_array_append_new(list, json_pack("{so so}", "name", json_from_text(name), "value", json_from_text(value)));
}

static json_t *query_of(const char *url)
{
    json_t *list = json_array();
    const char *mark = strchr(url, '?');
    g_auto(GStrv) params = g_strsplit(mark ? mark + 1 : "", "&", -1);
    for (char **param = params; *param; param++) {
        size_t length = strcspn(*param, "=");
        g_autofree char *name = g_strndup(*param, length);
        if (**param)
            add_pair(list, name, *param + length + ((*param)[length] == '='));
    }
    return list;
}

/* No request header is kept, but a 206 tells its range, by which Playwright chooses among the parts of a file. */
static json_t *request_headers(const Entry *entry)
{
    json_t *list = json_array();
    const char *range = entry && entry->status == 206 ? entry_header(entry, "content-range") : NULL;
    g_auto(GStrv) parts = g_strsplit_set(range ? range : "", " -/", 4);
    if (g_strv_length(parts) == 4) {
        bool to_end = g_ascii_strtoull(parts[2], NULL, 10) + 1 == g_ascii_strtoull(parts[3], NULL, 10);
        g_autofree char *value = g_strdup_printf("bytes=%s-%s", parts[1], to_end ? "" : parts[2]);
        add_pair(list, "range", value);
    }
    return list;
}

/* It has no postData, so Playwright takes it for a request with any body. */
static json_t *request_of(const Slot *slot)
{
    const Listed *listed = &slot->listed;
    g_autofree char *url =
        listed->socket ? g_strconcat("ws", listed->url + strlen("http"), NULL) : g_strdup(listed->url);
    return json_pack("{ss so ss s[] so so si si}", "method", listed->method, "url", json_from_text(url), "httpVersion",
                     slot->http_version, "cookies", "headers", request_headers(listed->entry), "queryString",
                     query_of(url), "headersSize", -1, "bodySize",
                     listed->entry && listed->entry->has_request_body ? -1 : 0);
}

static json_t *timings_of(const Slot *slot)
{
    return json_pack("{so so so so si so so}", "blocked", json_from_number(slot->blocked_ms), "dns",
                     json_from_number(slot->dns_ms), "connect", json_from_number(slot->connect_ms), "ssl",
                     json_from_number(slot->ssl_ms), "send", 0, "wait", json_from_number(slot->wait_ms), "receive",
                     json_from_number(slot->receive_ms));
}

json_t *members_of_entry(const Archive *archive, const Slot *slot)
{
    g_autofree char *type = g_ascii_strdown(slot->listed.type, -1);
    g_autofree char *connection = g_strdup_printf("%u", slot->connection);
    json_t *json = json_pack("{ss so so so s{} so ss ss so}", "pageref", PAGE_ID, "startedDateTime",
                             date_at(archive, slot->start_ms), "time", json_from_number(slot_time_ms(slot)), "request",
                             request_of(slot), "cache", "timings", timings_of(slot), "connection", connection,
                             "_connectionId", connection, "_resourceType", json_from_text(type));
    if (slot->request && slot->request->priority && *slot->request->priority)
        json_object_set_new(json, "_priority", json_from_text(slot->request->priority));
    if (slot->request && slot->request->initiator_url)
        json_object_set_new(
            json, "_initiator",
            json_pack("{ss so}", "type", "parser", "url", json_from_text(slot->request->initiator_url)));
    return json;
}

static bool is_list(const char *name)
{
    static const char *const lists[] = {"link",
                                        "vary",
                                        "cache-control",
                                        "content-security-policy",
                                        "content-security-policy-report-only",
                                        "server-timing",
                                        "timing-allow-origin",
                                        "permissions-policy",
                                        "access-control-allow-headers",
                                        "access-control-allow-methods",
                                        "access-control-expose-headers",
                                        NULL};
    return g_strv_contains(lists, name);
}

/* Playwright keeps only the last header of a name, so those that are lists become one. */
static json_t *response_headers(const Entry *entry)
{
    json_t *list = json_array();
    g_autoptr(GHashTable) joined = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < entry->headers->len; i++) {
        const Header *header = &g_array_index(entry->headers, Header, i);
        if (is_list(header->name) && !g_hash_table_add(joined, header->name))
            continue;
        g_autoptr(GString) value = g_string_new(header->value);
        for (guint j = i + 1; is_list(header->name) && j < entry->headers->len; j++)
            if (g_str_equal(g_array_index(entry->headers, Header, j).name, header->name))
                g_string_append_printf(value, ", %s", g_array_index(entry->headers, Header, j).value);
        add_pair(list, header->name, value->str);
    }
    if (entry->encoding)
        add_pair(list, "content-encoding", entry->encoding);
    g_autofree char *length = g_strdup_printf("%" G_GUINT64_FORMAT, entry->body_bytes);
    if (g_str_equal(entry->method, "HEAD") && entry->body_bytes)
        add_pair(list, "content-length", length);
    return list;
}

static json_int_t wire_bytes(const Entry *entry)
{
    return !entry || !entry->body ? 0 : (json_int_t)(entry->encoded_bytes ? entry->encoded_bytes : entry->body_bytes);
}

json_t *members_of_response(const Slot *slot)
{
    const Entry *entry = slot->listed.entry;
    int status = slot->listed.status;
    json_int_t header_bytes = entry ? entry->header_bytes : slot->listed.socket->header_bytes;
    const char *location = entry && status / 100 == 3 ? entry_header(entry, "location") : NULL;
    return json_pack("{si ss ss s[] so so sI sI sI}", "status", status, "statusText", "", "httpVersion",
                     slot->http_version, "cookies", "headers", entry ? response_headers(entry) : json_array(),
                     "redirectURL", json_from_text(location ? location : ""), "headersSize",
                     header_bytes ? header_bytes : -1, "bodySize", wire_bytes(entry), "_transferSize",
                     header_bytes + wire_bytes(entry));
}

json_t *members_of_content(const Slot *slot)
{
    const Entry *entry = slot->listed.entry;
    const char *type = entry ? entry_header(entry, "content-type") : NULL;
    json_int_t size = entry ? (json_int_t)slot->listed.body_bytes : 0;
    json_t *json = json_pack("{sI so}", "size", size, "mimeType", json_from_text(type ? type : "x-unknown"));
    if (entry && entry->encoding && entry->body)
        json_object_set_new(json, "compression", json_integer(size - wire_bytes(entry)));
    return json;
}
