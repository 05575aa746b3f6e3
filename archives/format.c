#include "archives/format.h"

#include "archives/fields.h"
#include "base/url.h"

#include <math.h>
#include <string.h>

#define MAX_MS 86400e3
#define MAX_BYTES 1e15
#define MAX_EPOCH_S 253402300799.0 /* the end of the year 9999 */

static bool is_hex(const char *text)
{
    return *text && !text[strspn(text, "0123456789abcdef")];
}

bool format_is_hash(const char *text)
{
    return strlen(text) == 64 && is_hex(text);
}

static bool is_salt(const char *text)
{
    return strlen(text) <= 128 && is_hex(text);
}

static bool is_url(const char *text)
{
    g_autoptr(GUri) uri = url_parse(text);
    return uri;
}

static bool is_mount(const char *text)
{
    return is_url(text) && g_str_has_suffix(text, "/") && !strpbrk(text, "?#");
}

static bool is_inner_path(const char *text)
{
    g_autofree char *framed = g_strconcat("/", text, "/", NULL);
    return !strstr(framed, "//") && !strstr(framed, "/../");
}

static bool is_encoding(const char *text)
{
    return g_strv_contains((const char *const[]){"gzip", "br", "zstd", "deflate", NULL}, text);
}

static bool is_rating(const char *text)
{
    return g_strv_contains((const char *const[]){"slow-2g", "2g", "3g", "4g", NULL}, text);
}

static const TextRule a_hash = {format_is_hash, "a SHA-256 in lower-case hex"};
static const TextRule a_salt = {is_salt, "at most 128 lower-case hex digits"};
static const TextRule a_url = {is_url, "an http or https URL"};
static const TextRule a_mount = {is_mount, "an http or https URL that ends in '/'"};
static const TextRule a_method = {text_is_token, "an HTTP method"};
static const TextRule an_inner_path = {is_inner_path, "a relative path inside the build"};
static const TextRule an_encoding = {is_encoding, "gzip, br, zstd or deflate"};
static const TextRule a_rating = {is_rating, "slow-2g, 2g, 3g or 4g"};

#define FIELD(name, Type, member, ...)                                       \
    {                                                                        \
        .key = (name), .offset = offsetof(Type, member), .kind = __VA_ARGS__ \
    }

static const Field top_fields[] = {
    FIELD("recordedAtSeconds", Archive, recorded_at_s, FIELD_INT64, .required = true, .most = MAX_EPOCH_S),
    FIELD("salt", Archive, salt, FIELD_TEXT, .required = true, .rule = &a_salt),
    FIELD("url", Archive, url, FIELD_TEXT, .required = true, .rule = &a_url),
    FIELD("finalUrl", Archive, final_url, FIELD_TEXT, .rule = &a_url),
    FIELD("mounts", Archive, mounts, FIELD_TEXTS, .rule = &a_mount),
    FIELD("networkRating", Archive, rating, FIELD_TEXT, .rule = &a_rating),
    FIELD("notes", Archive, notes, FIELD_TEXTS),
    {0},
};

static const Field recorded_with_fields[] = {
    FIELD("version", Archive, tool_version, FIELD_TEXT),
    FIELD("chrome", Archive, chrome_version, FIELD_TEXT, .usual = "unknown"),
    FIELD("cpuScore", Archive, cpu_score, FIELD_DOUBLE, .most = 1e12),
    {0},
};

static const Field load_fields[] = {
    FIELD("gate", Archive, gate, FIELD_TEXT),
    FIELD("ignoreLcp", Archive, ignore_lcp, FIELD_TEXT),
    FIELD("block", Archive, block, FIELD_TEXTS),
    FIELD("settleMs", Archive, settle_ms, FIELD_DOUBLE, .most = MAX_MS),
    FIELD("viewportWidth", Archive, viewport_width, FIELD_INT, .most = 16384),
    FIELD("viewportHeight", Archive, viewport_height, FIELD_INT, .most = 16384),
    {0},
};

static const Field page_fields[] = {
    FIELD("cookieNames", Archive, cookie_names, FIELD_TEXTS),
    FIELD("localStorageKeys", Archive, local_storage_keys, FIELD_INT, .most = G_MAXINT),
    FIELD("storageWasWarm", Archive, storage_was_warm, FIELD_BOOL),
    {0},
};

static const Field build_fields[] = {
    FIELD("folder", Archive, build_folder, FIELD_TEXT),
    FIELD("document", Archive, build_document, FIELD_TEXT, .rule = &a_hash),
    {0},
};

static const Field entry_fields[] = {
    FIELD("method", Entry, method, FIELD_TEXT, .rule = &a_method, .usual = "GET"),
    FIELD("url", Entry, url, FIELD_TEXT, .required = true, .rule = &a_url),
    FIELD("type", Entry, type, FIELD_TEXT, .usual = "Other"),
    FIELD("isPage", Entry, is_page, FIELD_BOOL),
    FIELD("hasRequestBody", Entry, has_request_body, FIELD_BOOL),
    FIELD("requestHash", Entry, request_hash, FIELD_TEXT, .rule = &a_hash),
    FIELD("requestNormalHash", Entry, request_normal_hash, FIELD_TEXT, .rule = &a_hash),
    FIELD("status", Entry, status, FIELD_INT, .required = true, .most = 999),
    FIELD("headerBytes", Entry, header_bytes, FIELD_UINT32, .most = 1e6),
    FIELD("body", Entry, body, FIELD_TEXT, .rule = &a_hash),
    FIELD("bodyBytes", Entry, body_bytes, FIELD_INT64, .most = MAX_BYTES),
    FIELD("encoding", Entry, encoding, FIELD_TEXT, .rule = &an_encoding),
    FIELD("encodedBytes", Entry, encoded_bytes, FIELD_INT64, .most = MAX_BYTES),
    FIELD("buildPath", Entry, build_path, FIELD_TEXT, .rule = &an_inner_path),
    FIELD("serverMs", Entry, server_ms, FIELD_DOUBLE, .most = MAX_MS),
    {0},
};

static const Field pause_fields[] = {
    FIELD("offsetBytes", Pause, offset_bytes, FIELD_INT64, .required = true, .most = ARCHIVE_MAX_BODY_BYTES),
    FIELD("atMs", Pause, at_ms, FIELD_DOUBLE, .required = true, .most = MAX_MS),
    {0},
};

static const Field gap_fields[] = {
    FIELD("method", Gap, method, FIELD_TEXT, .rule = &a_method, .usual = "GET"),
    FIELD("url", Gap, url, FIELD_TEXT, .required = true, .rule = &a_url),
    FIELD("reason", Gap, reason, FIELD_TEXT, .usual = "not recorded"),
    {0},
};

static const Field volatile_fields[] = {
    FIELD("endpoint", VolatileParam, endpoint, FIELD_TEXT, .required = true, .rule = &a_url),
    FIELD("name", VolatileParam, name, FIELD_TEXT, .required = true),
    {0},
};

static const Field run_fields[] = {
    FIELD("gateUrl", Run, gate_url, FIELD_TEXT),
    FIELD("lcpElement", Run, lcp_element, FIELD_TEXT),
    {0},
};

#define MOMENT(name, member) FIELD(name, RunRequest, member, FIELD_DOUBLE, .least = -MAX_MS, .most = MAX_MS)

static const Field run_request_fields[] = {
    FIELD("method", RunRequest, method, FIELD_TEXT, .rule = &a_method, .usual = "GET"),
    FIELD("url", RunRequest, url, FIELD_TEXT, .required = true),
    FIELD("type", RunRequest, type, FIELD_TEXT, .usual = "Other"),
    FIELD("priority", RunRequest, priority, FIELD_TEXT, .usual = ""),
    FIELD("initiatorUrl", RunRequest, initiator_url, FIELD_TEXT),
    FIELD("status", RunRequest, status, FIELD_INT, .most = 999),
    FIELD("transferBytes", RunRequest, transfer_bytes, FIELD_INT64, .most = MAX_BYTES),
    MOMENT("startMs", start_ms),
    MOMENT("sentMs", sent_ms),
    MOMENT("firstByteMs", first_byte_ms),
    MOMENT("endMs", end_ms),
    FIELD("serverMs", RunRequest, server_ms, FIELD_DOUBLE, .most = MAX_MS),
    {0},
};

/* The fields of a double[ROW_COUNT]. A row may be negative: a named gate can end after the LCP. */
typedef struct {
    Field list[ROW_COUNT + 1];
} RowFields;

static RowFields row_fields(void)
{
    RowFields fields = {0};
    for (Row row = 0; row < ROW_COUNT; row++)
        fields.list[row] = (Field){.key = row_key(row),
                                   .offset = row * sizeof(double),
                                   .kind = FIELD_DOUBLE,
                                   .least = -MAX_MS,
                                   .most = MAX_MS};
    return fields;
}

static json_t *write_object(const void *owner, const Field *fields)
{
    return fields_write(json_object(), owner, fields);
}

static json_t *write_pointers(const GPtrArray *items, const Field *fields)
{
    json_t *list = json_array();
    for (guint i = 0; i < items->len; i++)
        json_array_append_new(list, write_object(items->pdata[i], fields));
    return list;
}

static json_t *write_values(GArray *items, const Field *fields)
{
    json_t *list = json_array();
    for (size_t i = 0; i < items->len; i++)
        json_array_append_new(list, write_object(items->data + i * g_array_get_element_size(items), fields));
    return list;
}

static json_t *write_entry(const Entry *entry)
{
    json_t *json = write_object(entry, entry_fields), *headers = json_array();
    for (guint i = 0; i < entry->headers->len; i++) {
        const Header *header = &g_array_index(entry->headers, Header, i);
        json_array_append_new(headers, json_pack("[so]", header->name, json_from_text(header->value)));
    }
    json_object_set_new(json, "headers", headers);
    if (entry->pauses->len)
        json_object_set_new(json, "pauses", write_values(entry->pauses, pause_fields));
    return json;
}

json_t *format_write_archive(const Archive *archive)
{
    RowFields rows = row_fields();
    json_t *json = json_pack("{si so}", "schemaVersion", ARCHIVE_SCHEMA_VERSION, "recordedWith",
                             fields_write(json_pack("{ss}", "tool", FORMAT_TOOL), archive, recorded_with_fields));
    fields_write(json, archive, top_fields);
    json_object_set_new(json, "load", write_object(archive, load_fields));
    json_object_set_new(json, "page", write_object(archive, page_fields));
    json_object_set_new(json, "build", write_object(archive, build_fields));
    json_object_set_new(json, "network", network_to_json(archive->network));
    json_object_set_new(json, "fieldMs", write_object(archive->field_ms, rows.list));
    json_object_set_new(json, "gaps", write_pointers(archive->gaps, gap_fields));
    json_object_set_new(json, "volatileParams", write_pointers(archive->volatile_params, volatile_fields));

    json_t *samples = json_array(), *entries = json_array();
    for (guint i = 0; i < MIN(archive->static_server_ms->len, ARCHIVE_MAX_ENTRIES); i++)
        json_array_append_new(samples,
                              json_from_number(CLAMP(g_array_index(archive->static_server_ms, double, i), 0, MAX_MS)));
    for (guint i = 0; i < archive->entries->len; i++)
        json_array_append_new(entries, write_entry(archive->entries->pdata[i]));
    json_object_set_new(json, "staticServerMs", samples);
    json_object_set_new(json, "entries", entries);
    return json;
}

json_t *format_write_timing(const Archive *archive)
{
    RowFields rows = row_fields();
    json_t *runs = json_array();
    for (guint i = 0; i < archive->runs->len; i++) {
        const Run *run = archive->runs->pdata[i];
        json_t *json = write_object(run, run_fields);
        json_object_set_new(json, "rowsMs", write_object(run->rows_ms, rows.list));
        json_object_set_new(json, "requests", write_values(run->requests, run_request_fields));
        json_array_append_new(runs, json);
    }
    return json_pack("{si so}", "schemaVersion", ARCHIVE_SCHEMA_VERSION, "runs", runs);
}

/* A header that is not safelisted is dropped, not refused: a later version may keep more of them. */
static bool read_header(const json_t *item, void *entry, GError **error)
{
    const char *name = json_string_value(json_array_get(item, 0)), *value = json_string_value(json_array_get(item, 1));
    if (!name || !value)
        return error_set(error, " must be a name and a value");
    if (!header_is_well_formed(name, value))
        return error_set(error, " holds a character that a header cannot have");
    entry_add_header(entry, name, value);
    return true;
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

static bool read_entry(const json_t *item, void *archive, GError **error)
{
    Entry *entry = archive_add_entry(archive);
    if (!fields_read(item, entry, entry_fields, error))
        return false;
    if (entry->status > 0 && entry->status < 200)
        return error_set(error, ".status must be 0 or a final status, from 200 on");
    if (entry->body && entry->body_bytes > ARCHIVE_MAX_BODY_BYTES)
        return error_set(error, ".bodyBytes is past the limit of %d MB", ARCHIVE_MAX_BODY_BYTES / 1000000);
    return fields_read_list(item, "headers", ARCHIVE_MAX_HEADERS, read_header, entry, error) &&
           fields_read_list(item, "pauses", ARCHIVE_MAX_ENTRIES, read_pause, entry, error);
}

static bool read_gap(const json_t *item, void *data, GError **error)
{
    Gap *gap = g_new0(Gap, 1);
    g_ptr_array_add(((Archive *)data)->gaps, gap);
    return fields_read(item, gap, gap_fields, error);
}

static bool read_volatile_param(const json_t *item, void *archive, GError **error)
{
    VolatileParam param = {0};
    bool read = fields_read(item, &param, volatile_fields, error);
    if (read)
        archive_add_volatile_param(archive, param.endpoint, param.name);
    g_free(param.endpoint);
    g_free(param.name);
    return read;
}

static bool read_sample(const json_t *item, void *samples, GError **error)
{
    double ms;
    if (!fields_read_number(item, 0, MAX_MS, &ms, error))
        return false;
    g_array_append_val(samples, ms);
    return true;
}

static bool read_network(const json_t *json, Archive *archive, GError **error)
{
    if (!json || json_is_null(json))
        return true;
    network_free(archive->network);
    archive->network = network_from_json(json, error);
    if (!archive->network)
        g_prefix_error(error, ".network: ");
    return archive->network;
}

bool format_read_archive(const json_t *json, Archive *archive, GError **error)
{
    RowFields rows = row_fields();
    if (!json_is_array(json_object_get(json, "entries")))
        return error_set(error, ".entries must be a list");
    bool read =
        fields_read(json, archive, top_fields, error) &&
        fields_read_at(json, "recordedWith", archive, recorded_with_fields, error) &&
        fields_read_at(json, "load", archive, load_fields, error) &&
        fields_read_at(json, "page", archive, page_fields, error) &&
        fields_read_at(json, "build", archive, build_fields, error) &&
        fields_read_at(json, "fieldMs", archive->field_ms, rows.list, error) &&
        read_network(json_object_get(json, "network"), archive, error) &&
        fields_read_list(json, "gaps", ARCHIVE_MAX_ENTRIES, read_gap, archive, error) &&
        fields_read_list(json, "volatileParams", ARCHIVE_MAX_ENTRIES, read_volatile_param, archive, error) &&
        fields_read_list(json, "staticServerMs", ARCHIVE_MAX_ENTRIES, read_sample, archive->static_server_ms, error) &&
        fields_read_list(json, "entries", ARCHIVE_MAX_ENTRIES, read_entry, archive, error);
    if (!archive->final_url)
        archive->final_url = g_strdup(archive->url);
    return read;
}

static bool read_run_request(const json_t *item, void *data, GError **error)
{
    GArray *requests = data;
    RunRequest request = {.start_ms = NAN, .sent_ms = NAN, .first_byte_ms = NAN, .end_ms = NAN, .server_ms = NAN};
    bool read = fields_read(item, &request, run_request_fields, error);
    g_array_append_val(requests, request);
    return read;
}

static bool read_run(const json_t *item, void *runs, GError **error)
{
    RowFields rows = row_fields();
    Run *run = run_new();
    g_ptr_array_add(runs, run);
    return fields_read(item, run, run_fields, error) &&
           fields_read_at(item, "rowsMs", run->rows_ms, rows.list, error) &&
           fields_read_list(item, "requests", ARCHIVE_MAX_ENTRIES, read_run_request, run->requests, error);
}

bool format_read_timing(const json_t *json, Archive *archive, GError **error)
{
    if (!json_is_array(json_object_get(json, "runs")))
        return error_set(error, ".runs must be a list");
    return fields_read_list(json, "runs", ARCHIVE_MAX_RUNS, read_run, archive->runs, error);
}
