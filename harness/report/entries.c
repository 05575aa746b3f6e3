#include "harness/report/entries.h"

#include <string.h>

static json_t *listed_to_json(const Listed *listed)
{
    const Entry *entry = listed->entry;
    json_t *json =
        json_pack("{sI so so so si sI}", "number", (json_int_t)listed->number, "method", json_from_text(listed->method),
                  "url", json_from_text(listed->url), "type", json_from_text(listed->type), "status", listed->status,
                  "bodyBytes", (json_int_t)listed->body_bytes);
    json_object_set_new(json, "sha256", json_from_text(listed->body));
    json_object_set_new(json, "serverMs", json_from_number(entry ? entry->server_ms : listed->socket->server_ms));
    json_object_set_new(json, "contentType", json_from_text(entry ? entry_header(entry, "content-type") : NULL));
    json_object_set_new(json, "encoding", json_from_text(entry ? entry->encoding : NULL));
    json_object_set_new(json, "encodedBytes", entry ? json_integer((json_int_t)entry->encoded_bytes) : json_null());
    json_object_set_new(json, "buildPath", json_from_text(entry ? entry->build_path : NULL));
    json_object_set_new(json, "isPage", json_boolean(entry && entry->is_page));
    json_object_set_new(json, "appended", json_boolean(entry && entry->appended));
    return json;
}

json_t *report_entries_json(const GArray *list)
{
    json_t *json = json_array();
    for (guint i = 0; i < list->len; i++)
        json_array_append_new(json, listed_to_json(&g_array_index(list, Listed, i)));
    return json;
}

static const char *role_of(const Entry *entry)
{
    return !entry ? "" : entry->is_page ? "page" : entry->build_path ? "build" : entry->appended ? "appended" : "";
}

void report_entries_text(Text *text, const GArray *list)
{
    g_autoptr(Table) table = table_new("rlrlrrll");
    table_headings(table, "entry", "method", "status", "type", "bytes", "server", "role", "URL", NULL);
    for (guint i = 0; i < list->len; i++) {
        const Listed *listed = &g_array_index(list, Listed, i);
        table_cell(table, TONE_PLAIN, "%u", listed->number);
        table_cell(table, TONE_PLAIN, "%.16s", listed->method);
        table_cell(table, !listed->status || listed->status >= 400 ? TONE_BAD : TONE_PLAIN,
                   listed->status ? "%d" : "failed", listed->status);
        table_cell(table, TONE_PLAIN, "%.24s", listed->type);
        table_cell(table, TONE_PLAIN, listed->body ? "%" G_GUINT64_FORMAT : "-", listed->body_bytes);
        table_number(table, TONE_PLAIN, listed->entry ? listed->entry->server_ms : listed->socket->server_ms, 0, false,
                     " ms");
        table_cell(table, TONE_FAINT, "%s", role_of(listed->entry));
        table_cell(table, TONE_PLAIN, "%s", listed->url);
    }
    text_table(text, table);
}

static json_t *headers_to_json(const Entry *entry)
{
    json_t *json = json_array();
    for (guint i = 0; entry && i < entry->headers->len; i++) {
        const Header *header = &g_array_index(entry->headers, Header, i);
        json_array_append_new(json, json_pack("{ss so}", "name", header->name, "value", json_from_text(header->value)));
    }
    return json;
}

static json_t *messages_to_json(const Socket *socket)
{
    json_t *json = json_array();
    for (guint i = 0; i < socket->server_messages->len; i++) {
        const ServerMessage *message = socket->server_messages->pdata[i];
        json_array_append_new(json,
                              json_pack("{sI sI sb}", "offsetBytes", (json_int_t)message->offset_bytes, "lengthBytes",
                                        (json_int_t)message->length_bytes, "binary", message->binary));
    }
    return json;
}

json_t *report_body_json(const Listed *listed, GBytes *body)
{
    size_t size = 0;
    const char *data = body ? g_bytes_get_data(body, &size) : NULL;
    bool is_text = body && (!size || g_utf8_validate_len(data, size, NULL));
    g_autofree char *base64 = body && !is_text ? g_base64_encode((const guchar *)data, size) : NULL;
    json_t *json = listed_to_json(listed);
    json_object_set_new(json, "headers", headers_to_json(listed->entry));
    if (listed->socket)
        json_object_set_new(json, "messages", messages_to_json(listed->socket));
    json_object_set_new(json, "text", is_text ? json_stringn_nocheck(size ? data : "", size) : json_null());
    json_object_set_new(json, "base64", json_from_text(base64));
    return json;
}

bool report_body_text(Text *text, GBytes *body)
{
    size_t size;
    const char *data = g_bytes_get_data(body, &size);
    if (size && memchr(data, '\0', size))
        return false;
    for (size_t at = 0; at < size;) {
        const char *end = memchr(data + at, '\n', size - at);
        size_t length = end ? (size_t)(end - data) - at : size - at;
        g_autofree char *line = g_strndup(data + at, length);
        text_line(text, TONE_PLAIN, "%s", line);
        at += length + 1;
    }
    return true;
}
