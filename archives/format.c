#include "archives/format.h"

#include "archives/format_entry.h"
#include "archives/format_socket.h"
#include "archives/request.h"
#include "archives/rules.h"

#include <math.h>

static const Field top_fields[] = {
    FIELD("recordedAtSeconds", Archive, recorded_at_s, FIELD_INT64, .required = true, .most = MAX_EPOCH_S),
    FIELD("salt", Archive, salt, FIELD_TEXT, .required = true, .rule = &a_salt),
    FIELD("url", Archive, url, FIELD_TEXT, .required = true, .rule = &a_url),
    FIELD("finalUrl", Archive, final_url, FIELD_TEXT, .rule = &a_url),
    FIELD("mounts", Archive, mounts, FIELD_TEXTS, .rule = &a_mount),
    FIELD("networkRating", Archive, rating, FIELD_TEXT, .rule = &a_rating),
    FIELD("ignoredParams", Archive, ignored_params, FIELD_TEXTS),
    FIELD("notes", Archive, notes, FIELD_TEXTS),
    {0},
};

static const Field recorded_with_fields[] = {
    FIELD("version", Archive, tool_version, FIELD_TEXT),
    FIELD("chrome", Archive, chrome_version, FIELD_TEXT, .usual = "unknown"),
    FIELD("attached", Archive, attached, FIELD_BOOL),
    FIELD("cpuScore", Archive, cpu_score, FIELD_DOUBLE, .most = 1e12),
    {0},
};

static const Field load_fields[] = {
    FIELD("gate", Archive, gate, FIELD_TEXT),
    FIELD("ignoreLcp", Archive, ignore_lcp, FIELD_TEXT),
    FIELD("block", Archive, block, FIELD_TEXTS),
    FIELD("variant", Archive, variant, FIELD_TEXT),
    FIELD("givenCookies", Archive, given_cookies, FIELD_TEXTS),
    FIELD("givenHeaders", Archive, given_headers, FIELD_TEXTS),
    FIELD("givenMounts", Archive, given_mounts, FIELD_TEXTS, .rule = &a_mount),
    FIELD("settleMs", Archive, settle_ms, FIELD_DOUBLE, .most = MAX_MS),
    FIELD("viewportWidth", Archive, viewport_width, FIELD_INT, .most = 16384),
    FIELD("viewportHeight", Archive, viewport_height, FIELD_INT, .most = 16384),
    {0},
};

static const Field page_fields[] = {
    FIELD("cookieNames", Archive, cookie_names, FIELD_TEXTS),
    FIELD("localStorageKeys", Archive, local_storage_keys, FIELD_INT, .most = G_MAXINT),
    FIELD("storageWasWarm", Archive, storage_was_warm, FIELD_BOOL),
    FIELD("clockMs", Archive, clock_ms, FIELD_DOUBLE, .most = MAX_EPOCH_S * 1000),
    FIELD("timeZone", Archive, time_zone, FIELD_TEXT),
    FIELD("languages", Archive, languages, FIELD_TEXT),
    {0},
};

static const Field cookie_fields[] = {
    FIELD("name", Cookie, name, FIELD_TEXT, .usual = ""),
    FIELD("placeholder", Cookie, value, FIELD_TEXT, .usual = ""),
    FIELD("domain", Cookie, domain, FIELD_TEXT, .required = true),
    FIELD("path", Cookie, path, FIELD_TEXT, .usual = "/"),
    FIELD("sameSite", Cookie, same_site, FIELD_TEXT, .rule = &a_same_site),
    FIELD("partitionKey", Cookie, partition_key, FIELD_TEXT),
    FIELD("secure", Cookie, secure, FIELD_BOOL),
    FIELD("httpOnly", Cookie, http_only, FIELD_BOOL),
    {0},
};

static const Field item_fields[] = {
    FIELD("origin", StoredItem, origin, FIELD_TEXT, .required = true, .rule = &a_url),
    FIELD("key", StoredItem, key, FIELD_TEXT, .usual = ""),
    FIELD("placeholder", StoredItem, value, FIELD_TEXT, .usual = ""),
    {0},
};

static const Field build_fields[] = {
    FIELD("folder", Archive, build_folder, FIELD_TEXT),
    FIELD("document", Archive, build_document, FIELD_TEXT, .rule = &a_hash),
    FIELD("listing", Archive, build_listing, FIELD_TEXT, .rule = &a_hash),
    FIELD("digest", Archive, build_digest, FIELD_TEXT, .rule = &a_hash),
    FIELD("carried", Archive, carries_build, FIELD_BOOL),
    {0},
};

static const Field gap_fields[] = {
    FIELD("method", Gap, method, FIELD_TEXT, .rule = &a_method, .usual = "GET"),
    FIELD("url", Gap, url, FIELD_TEXT, .required = true, .rule = &a_url),
    FIELD("reason", Gap, reason, FIELD_TEXT, .usual = "not recorded"),
    FIELD("bodyKey", Gap, body_key, FIELD_TEXT),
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

json_t *format_write_archive(const Archive *archive)
{
    RowFields rows = row_fields();
    json_t *json = json_pack("{si so}", "schemaVersion", ARCHIVE_SCHEMA_VERSION, "recordedWith",
                             fields_write(json_pack("{ss}", "tool", FORMAT_TOOL), archive, recorded_with_fields));
    fields_write(json, archive, top_fields);
    json_object_set_new(json, "load", fields_write_object(archive, load_fields));
    json_object_set_new(json, "page", fields_write_object(archive, page_fields));
    json_object_set_new(json, "cookies", fields_write_pointers(archive->stand_ins->cookies, cookie_fields));
    json_object_set_new(json, "localStorage", fields_write_pointers(archive->stand_ins->items, item_fields));
    json_object_set_new(json, "build", fields_write_object(archive, build_fields));
    json_object_set_new(json, "network", network_to_json(archive->network));
    json_object_set_new(json, "fieldMs", fields_write_object(archive->field_ms, rows.list));
    json_object_set_new(json, "gaps", fields_write_pointers(archive->gaps, gap_fields));
    json_object_set_new(json, "volatileParams", fields_write_pointers(archive->volatile_params, volatile_fields));
    json_object_set_new(json, "volatileFields", fields_write_pointers(archive->volatile_fields, volatile_fields));

    json_t *samples = json_array(), *entries = json_array();
    for (guint i = 0; i < MIN(archive->static_server_ms->len, ARCHIVE_MAX_ENTRIES); i++)
        json_array_append_new(samples,
                              json_from_number(CLAMP(g_array_index(archive->static_server_ms, double, i), 0, MAX_MS)));
    for (guint i = 0; i < archive->entries->len; i++)
        json_array_append_new(entries, format_write_entry(archive->entries->pdata[i]));
    json_object_set_new(json, "staticServerMs", samples);
    json_object_set_new(json, "entries", entries);
    json_t *sockets = json_array();
    for (guint i = 0; i < archive->sockets->len; i++)
        json_array_append_new(sockets, format_write_socket(archive->sockets->pdata[i]));
    json_object_set_new(json, "webSockets", sockets);
    return json;
}

json_t *format_write_timing(const Archive *archive)
{
    RowFields rows = row_fields();
    json_t *runs = json_array();
    for (guint i = 0; i < archive->runs->len; i++) {
        const Run *run = archive->runs->pdata[i];
        json_t *json = fields_write_object(run, run_fields);
        json_object_set_new(json, "rowsMs", fields_write_object(run->rows_ms, rows.list));
        json_object_set_new(json, "requests", fields_write_values(run->requests, run_request_fields));
        json_array_append_new(runs, json);
    }
    return json_pack("{si so}", "schemaVersion", ARCHIVE_SCHEMA_VERSION, "runs", runs);
}

/* Takes `json`. */
static char *to_text(json_t *json, size_t layout)
{
    g_autofree char *text = json_dumps(json, layout | JSON_PLAIN_NUMBERS);
    json_decref(json);
    return text ? g_strconcat(text, "\n", NULL) : NULL;
}

char *format_archive_text(const Archive *archive)
{
    return to_text(format_write_archive(archive), JSON_INDENT(1));
}

char *format_timing_text(const Archive *archive)
{
    return to_text(format_write_timing(archive), JSON_COMPACT);
}

char *format_body_name(const char *hash)
{
    return g_strconcat(FORMAT_BODIES_FOLDER "/", hash, FORMAT_BODY_SUFFIX, NULL);
}

static bool read_gap(const json_t *item, void *data, GError **error)
{
    Gap *gap = g_new0(Gap, 1);
    g_ptr_array_add(((Archive *)data)->gaps, gap);
    return fields_read(item, gap, gap_fields, error);
}

typedef struct {
    Archive *archive;
    void (*add)(Archive *archive, const char *endpoint, const char *name);
} VolatileReader;

static bool read_volatile(const json_t *item, void *data, GError **error)
{
    const VolatileReader *reader = data;
    VolatileParam param = {0};
    bool read = fields_read(item, &param, volatile_fields, error);
    if (read) {
        /* They are looked up by a scrubbed URL, and an earlier release left a credential after a ';' as it was. */
        g_autofree char *endpoint = request_scrub_url(reader->archive, param.endpoint);
        g_autofree char *query = g_strconcat("?", param.name, NULL);
        g_autofree char *exception = strchr(query, '=') ? request_scrub_url(reader->archive, query) : NULL;
        reader->add(reader->archive, endpoint, exception ? exception + 1 : param.name);
    }
    g_free(param.endpoint);
    g_free(param.name);
    return read;
}

static bool read_cookie(const json_t *item, void *state, GError **error)
{
    return fields_read(item, site_state_add_cookie(state, &(Cookie){0}), cookie_fields, error);
}

static bool read_stored_item(const json_t *item, void *state, GError **error)
{
    return fields_read(item, site_state_add_item(state, &(StoredItem){0}), item_fields, error);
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
    if (!pieces_is_list(json_object_get(json, "entries")))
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
        fields_read_list(json, "volatileParams", ARCHIVE_MAX_ENTRIES, read_volatile,
                         &(VolatileReader){archive, archive_add_volatile_param}, error) &&
        fields_read_list(json, "volatileFields", ARCHIVE_MAX_ENTRIES, read_volatile,
                         &(VolatileReader){archive, archive_add_volatile_field}, error) &&
        fields_read_list(json, "cookies", ARCHIVE_MAX_ENTRIES, read_cookie, archive->stand_ins, error) &&
        fields_read_list(json, "localStorage", ARCHIVE_MAX_ENTRIES, read_stored_item, archive->stand_ins, error) &&
        fields_read_list(json, "staticServerMs", ARCHIVE_MAX_ENTRIES, read_sample, archive->static_server_ms, error) &&
        fields_read_list(json, "entries", ARCHIVE_MAX_ENTRIES, format_read_entry, archive, error) &&
        fields_read_list(json, "webSockets", ARCHIVE_MAX_ENTRIES, format_read_socket, archive, error);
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
    if (!pieces_is_list(json_object_get(json, "runs")))
        return error_set(error, ".runs must be a list");
    return fields_read_list(json, "runs", ARCHIVE_MAX_RUNS, read_run, archive->runs, error);
}
