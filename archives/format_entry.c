#include "archives/format_entry.h"

#include "archives/rules.h"

static const Field entry_fields[] = {
    FIELD("method", Entry, method, FIELD_TEXT, .rule = &a_method, .usual = "GET"),
    FIELD("url", Entry, url, FIELD_TEXT, .required = true, .rule = &a_url),
    FIELD("type", Entry, type, FIELD_TEXT, .usual = "Other"),
    FIELD("isPage", Entry, is_page, FIELD_BOOL),
    FIELD("hasRequestBody", Entry, has_request_body, FIELD_BOOL),
    FIELD("requestHash", Entry, request_hash, FIELD_TEXT, .rule = &a_hash),
    FIELD("requestNormalHash", Entry, request_normal_hash, FIELD_TEXT, .rule = &a_hash),
    FIELD("requestFields", Entry, request_fields, FIELD_TEXTS),
    FIELD("status", Entry, status, FIELD_INT, .required = true, .most = 999),
    FIELD("headerBytes", Entry, header_bytes, FIELD_UINT32, .most = 1e6),
    FIELD("body", Entry, body, FIELD_TEXT, .rule = &a_hash),
    FIELD("bodyBytes", Entry, body_bytes, FIELD_INT64, .most = MAX_BYTES),
    FIELD("encoding", Entry, encoding, FIELD_TEXT, .rule = &an_encoding),
    FIELD("encodedBytes", Entry, encoded_bytes, FIELD_INT64, .most = MAX_BYTES),
    FIELD("buildPath", Entry, build_path, FIELD_TEXT, .rule = &an_inner_path),
    FIELD("serverMs", Entry, server_ms, FIELD_DOUBLE, .most = MAX_MS),
    FIELD("staysOpen", Entry, stays_open, FIELD_BOOL),
    FIELD("appended", Entry, appended, FIELD_BOOL),
    {0},
};

static const Field pause_fields[] = {
    FIELD("offsetBytes", Pause, offset_bytes, FIELD_INT64, .required = true, .most = ARCHIVE_MAX_BODY_BYTES),
    FIELD("atMs", Pause, at_ms, FIELD_DOUBLE, .required = true, .most = MAX_MS),
    {0},
};

static const Field echo_fields[] = {
    FIELD("field", Echo, field, FIELD_TEXT, .required = true),
    FIELD("source", Echo, source, FIELD_UINT32, .most = ARCHIVE_MAX_ENTRIES),
    FIELD("offsetBytes", Echo, offset_bytes, FIELD_INT64, .required = true, .most = ARCHIVE_MAX_BODY_BYTES),
    FIELD("lengthBytes", Echo, length_bytes, FIELD_INT64, .required = true, .most = ARCHIVE_MAX_BODY_BYTES),
    {0},
};

static const Field hint_fields[] = {
    FIELD("serverMs", Entry, hints_ms, FIELD_DOUBLE, .most = MAX_MS),
    {0},
};

json_t *format_write_headers(const GArray *headers)
{
    json_t *list = json_array();
    for (guint i = 0; i < headers->len; i++) {
        const Header *header = &g_array_index(headers, Header, i);
        json_array_append_new(list, json_pack("[so]", header->name, json_from_text(header->value)));
    }
    return list;
}

void format_write_echoes(json_t *object, GArray *echoes)
{
    if (echoes->len)
        json_object_set_new(object, "echoes", fields_write_values(echoes, echo_fields));
}

json_t *format_write_entry(const Entry *entry)
{
    json_t *json = fields_write_object(entry, entry_fields);
    json_object_set_new(json, "headers", format_write_headers(entry->headers));
    if (entry->pauses->len)
        json_object_set_new(json, "pauses", fields_write_values(entry->pauses, pause_fields));
    format_write_echoes(json, entry->echoes);
    if (entry->hints->len) {
        json_t *hints = json_pack("{si so}", "status", EARLY_HINTS, "headers", format_write_headers(entry->hints));
        json_object_set_new(json, "interim", json_pack("[o]", fields_write(hints, entry, hint_fields)));
    }
    return json;
}

/* A header that is not safelisted is dropped, not refused: a later version may keep more of them. */
static bool read_header(const json_t *item, void *headers, GError **error)
{
    const char *name = json_string_value(json_array_get(item, 0)), *value = json_string_value(json_array_get(item, 1));
    if (!name || !value)
        return error_set(error, " must be a name and a value");
    if (!header_is_well_formed(name, value))
        return error_set(error, " holds a character that a header cannot have");
    headers_add(headers, name, value);
    return true;
}

bool format_read_headers(const json_t *object, GArray *headers, GError **error)
{
    return fields_read_list(object, "headers", ARCHIVE_MAX_HEADERS, read_header, headers, error);
}

typedef struct {
    GArray *echoes;
    uint64_t end_bytes, body_bytes;
} EchoReader;

static bool read_echo(const json_t *item, void *data, GError **error)
{
    EchoReader *reader = data;
    Echo echo = {0};
    bool read = fields_read(item, &echo, echo_fields, error);
    g_array_append_val(reader->echoes, echo);
    if (read && (echo.offset_bytes < reader->end_bytes || echo.offset_bytes + echo.length_bytes > reader->body_bytes))
        return error_set(error, " must follow the echo before it and lie within the body");
    reader->end_bytes = echo.offset_bytes + echo.length_bytes;
    return read;
}

bool format_read_echoes(const json_t *object, uint64_t body_bytes, GArray *echoes, GError **error)
{
    return fields_read_list(object, "echoes", ARCHIVE_MAX_ENTRIES, read_echo, &(EchoReader){echoes, 0, body_bytes},
                            error);
}

static bool read_pause(const json_t *item, void *data, GError **error)
{
    Entry *entry = data;
    Pause pause = {0}, last = entry->pauses->len ? g_array_index(entry->pauses, Pause, entry->pauses->len - 1) : pause;
    if (!fields_read(item, &pause, pause_fields, error))
        return false;
    if (pause.offset_bytes < last.offset_bytes || pause.at_ms < last.at_ms || pause.offset_bytes > entry->body_bytes)
        return error_set(error, " must follow the pause before it and lie within the body");
    g_array_append_val(entry->pauses, pause);
    return true;
}

/* Chrome heeds only the first 103, and no other interim response. */
static bool read_interim(const json_t *item, void *data, GError **error)
{
    Entry *entry = data;
    if (entry->hints->len || json_number_value(json_object_get(item, "status")) != EARLY_HINTS)
        return true;
    bool read = fields_read(item, entry, hint_fields, error) && format_read_headers(item, entry->hints, error);
    entry->hints_ms = MIN(entry->hints_ms, entry->server_ms);
    return read;
}

bool format_read_entry(const json_t *item, void *archive, GError **error)
{
    Entry *entry = archive_add_entry(archive);
    if (!fields_read(item, entry, entry_fields, error))
        return false;
    if (entry->status > 0 && entry->status < 200)
        return error_set(error, ".status must be 0 or a final status, from 200 on");
    if (entry->body && entry->body_bytes > ARCHIVE_MAX_BODY_BYTES)
        return error_set(error, ".bodyBytes is past the limit of %d MB", ARCHIVE_MAX_BODY_BYTES / 1000000);
    return format_read_headers(item, entry->headers, error) &&
           fields_read_list(item, "pauses", ARCHIVE_MAX_ENTRIES, read_pause, entry, error) &&
           fields_read_list(item, "interim", ARCHIVE_MAX_HEADERS, read_interim, entry, error) &&
           format_read_echoes(item, entry->body ? entry->body_bytes : 0, entry->echoes, error);
}
