#include "archives/socket.h"
#include "harness/discovery/discovery.h"
#include "harness/report/next.h"
#include "harness/report/parts.h"
#include "harness/report/report.h"

#include <math.h>

enum { GAPS_SHOWN = 20, NAMES_SHOWN = 8 };

static double age_hours(const Archive *archive, int64_t now_s)
{
    return fmax(0, ((double)now_s - (double)archive->recorded_at_s) / 3600);
}

static json_t *recorded_at(const Archive *archive)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(archive->recorded_at_s);
    g_autofree char *text = time ? g_date_time_format_iso8601(time) : NULL;
    return json_from_text(text);
}

static json_t *gaps_to_json(const GPtrArray *gaps)
{
    json_t *json = json_array();
    for (guint i = 0; i < gaps->len; i++) {
        const Gap *gap = gaps->pdata[i];
        json_array_append_new(json, json_pack("{so so so}", "method", json_from_text(gap->method), "url",
                                              json_from_text(gap->url), "reason", json_from_text(gap->reason)));
    }
    return json;
}

static void add_name(json_t *names, const char *name)
{
    json_array_append_new(names, json_from_text(name));
}

/* Lists of texts, by what they name. A stand-in's value is never among them. */
static json_t *list_contents(const Archive *archive)
{
    json_t *cookies = json_array(), *items = json_array(), *sockets = json_array(), *appended = json_array();
    for (guint i = 0; i < archive->stand_ins->cookies->len; i++)
        add_name(cookies, ((const Cookie *)archive->stand_ins->cookies->pdata[i])->name);
    for (guint i = 0; i < archive->stand_ins->items->len; i++)
        add_name(items, ((const StoredItem *)archive->stand_ins->items->pdata[i])->key);
    for (guint i = 0; i < archive->sockets->len; i++)
        add_name(sockets, ((const Socket *)archive->sockets->pdata[i])->url);
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        g_autofree char *call = entry->appended ? g_strjoin(" ", entry->method, entry->url, NULL) : NULL;
        if (call)
            add_name(appended, call);
    }
    g_autoptr(GPtrArray) protocols = g_ptr_array_new();
    for (guint i = 0; i < archive->network->groups->len; i++) {
        char *protocol = ((const HostGroup *)archive->network->groups->pdata[i])->protocol;
        if (!g_ptr_array_find_with_equal_func(protocols, protocol, g_str_equal, NULL))
            g_ptr_array_add(protocols, protocol);
    }
    return json_pack("{so so so so so so so}", "protocols", json_from_texts(protocols), "mounts",
                     json_from_texts(archive->mounts), "cookies", cookies, "localStorage", items, "webSockets", sockets,
                     "appended", appended, "ignoredParams", json_from_texts(archive->ignored_params));
}

json_t *report_archive_json(const Archive *archive, int64_t now_s, json_t *next)
{
    g_autoptr(GPtrArray) warnings = archive_warnings(archive, now_s);
    network_add_doubts(archive->network, warnings);
    json_t *json = json_object();
    json_object_set_new(json, "archive", json_from_text(archive_location(archive)));
    json_object_set_new(json, "url", json_from_text(archive->url));
    json_object_set_new(json, "finalUrl", json_from_text(archive->final_url));
    json_object_set_new(json, "build", json_from_text(archive->build_folder));
    json_object_set_new(json, "carriesBuild", json_boolean(archive->carries_build));
    json_object_set_new(json, "complete", json_boolean(archive->gaps->len == 0));
    json_object_set_new(json, "gaps", gaps_to_json(archive->gaps));
    json_object_set_new(json, "warnings", json_from_texts(warnings));
    json_object_set_new(json, "recordedAt", recorded_at(archive));
    json_object_set_new(json, "ageHours", json_from_number(age_hours(archive, now_s)));
    json_object_set_new(json, "runs", json_integer(archive->runs->len));
    json_object_set_new(json, "responses", json_integer(archive->entries->len));
    json_object_set_new(json, "attached", json_boolean(archive->attached));
    json_object_update_new(json, list_contents(archive));
    json_object_set_new(json, "field", rows_to_json(archive->field_ms));
    json_object_set_new(json, "lcpElement", json_from_text(runs_lcp_element(archive->runs)));
    json_object_set_new(json, "ect", json_from_text(archive->rating));
    json_object_set_new(json, "cpuScore", json_from_number(archive->cpu_score));
    json_object_set_new(json, "network", network_to_json(archive->network));
    g_autoptr(json_t) discovery = discovery_of_archive(archive);
    json_object_set_new(json, "lateChunksBeforeLcp", discovery_summary(discovery));
    json_object_set(json, "chunkDiscovery", discovery);
    json_object_set(json, "next", next);
    return json;
}

static void show_contents(Table *table, const Archive *archive)
{
    g_autoptr(json_t) contents = list_contents(archive);
    for (void *each = json_object_iter(contents); each; each = json_object_iter_next(contents, each)) {
        const json_t *names = json_object_iter_value(each);
        size_t count = json_array_size(names);
        if (count == 0)
            continue;
        g_autoptr(GString) line = g_string_new(NULL);
        for (size_t i = 0; i < MIN(count, NAMES_SHOWN); i++)
            g_string_append_printf(line, "%s%s", i ? ", " : "", json_string_value(json_array_get(names, i)));
        if (count > NAMES_SHOWN)
            g_string_append_printf(line, " and %zu more", count - NAMES_SHOWN);
        table_headings(table, json_object_iter_key(each), NULL);
        table_cell(table, TONE_PLAIN, "%s", line->str);
    }
}

static void show_build(Table *table, const Archive *archive)
{
    g_autofree char *local = archive_local_build(archive);
    if (archive->carries_build)
        table_cell(table, TONE_PLAIN, "carried in the archive");
    else if (local || !archive->build_folder)
        table_cell(table, TONE_PLAIN, "%s", local ? local : "not named");
    else
        table_cell(table, TONE_DOUBTFUL, "%s, which %s; for BUILD below, put a copy of the deployed build",
                   archive->build_folder,
                   !g_file_test(archive->build_folder, G_FILE_TEST_IS_DIR) ? "is not on this machine"
                   : archive->build_listing                                ? "has changed since"
                                                                           : "may be another folder here");
}

static void show_heading(Text *text, const Archive *archive, int64_t now_s)
{
    double hours = age_hours(archive, now_s);
    const char *unit = hours < 2 ? "min" : hours < 48 ? "hours" : "days";
    double age = hours < 2 ? hours * 60 : hours < 48 ? hours : hours / 24;
    text_line(text, TONE_STRONG, "%s", archive->url);
    g_autoptr(Table) table = table_new("ll");
    table_headings(table, "archive", NULL);
    table_cell(table, TONE_PLAIN, "%s", archive_location(archive));
    table_headings(table, "build", NULL);
    show_build(table, archive);
    table_headings(table, "recorded", NULL);
    table_cell(table, TONE_PLAIN, "%.0f %s ago%s; responses: %u, timing runs: %u", floor(age), unit,
               archive->attached ? " in the user's own Chrome" : "", archive->entries->len, archive->runs->len);
    show_contents(table, archive);
    text_table(text, table);
}

static void show_field(Text *text, const Archive *archive)
{
    text_break(text);
    text_line(text, TONE_STRONG, "Field medians");
    g_autoptr(Table) table = table_new("lrl");
    const char *element = runs_lcp_element(archive->runs);
    for (Row row = 0; row < ROW_COUNT; row++) {
        if (isnan(archive->field_ms[row]))
            continue;
        table_cell(table, TONE_PLAIN, "%s", row_label(row));
        table_number(table, TONE_PLAIN, archive->field_ms[row], 0, false, " ms");
        table_cell(table, TONE_FAINT, "%s", row == ROW_LCP && element ? element : "");
    }
    text_table(text, table);
}

static void show_fitted(Text *text, const void *owner, const FittedField *fields)
{
    g_autoptr(Table) table = table_new("llll");
    for (const FittedField *field = fields; field->key; field++) {
        const Fitted *fitted = fitted_member(owner, field);
        table_cell(table, TONE_PLAIN, "%s", field->label);
        if (field->choices)
            table_cell(table, TONE_PLAIN, "%s", field->choices[(int)fitted->value]);
        else if (fitted->value == GROWS_NEVER)
            table_cell(table, TONE_PLAIN, "never");
        else
            table_cell(table, TONE_PLAIN, "%.10g %s", text_round(fitted->value, fitted->value < 100 ? 2 : 0),
                       field->unit);
        table_cell(table, fitted->basis == BASIS_MEASURED ? TONE_GOOD : TONE_DOUBTFUL, "%s", basis_name(fitted->basis));
        table_cell(table, TONE_FAINT, "%s", fitted->evidence ? fitted->evidence : "");
    }
    text_table(text, table);
}

static void show_network(Text *text, const Archive *archive)
{
    text_break(text);
    text_add(text, TONE_STRONG, "Network");
    if (archive->rating)
        text_add(text, TONE_PLAIN, " (Chrome rated it %s)", archive->rating);
    text_break(text);
    show_fitted(text, archive->network, network_fields);
    for (guint i = 0; i < archive->network->groups->len; i++) {
        const HostGroup *group = archive->network->groups->pdata[i];
        text_break(text);
        for (guint host = 0; host < group->hosts->len; host++)
            text_add(text, TONE_STRONG, "%s%s", host ? ", " : "", (const char *)group->hosts->pdata[host]);
        text_line(text, TONE_PLAIN, " (%s)", group->protocol);
        show_fitted(text, group, host_group_fields);
    }
}

static void show_gaps(Text *text, const GPtrArray *gaps)
{
    text_break(text);
    if (gaps->len == 0) {
        text_line(text, TONE_GOOD, "The archive is complete.");
        return;
    }
    text_line(text, TONE_BAD, "The archive has gaps. A replay answers these requests with a 404:");
    for (guint i = 0; i < MIN(gaps->len, GAPS_SHOWN); i++) {
        const Gap *gap = gaps->pdata[i];
        text_line(text, TONE_PLAIN, "  %s %s (%s)", gap->method, gap->url, gap->reason);
    }
    if (gaps->len > GAPS_SHOWN)
        text_line(text, TONE_PLAIN, "  and %u more, which --json lists", gaps->len - GAPS_SHOWN);
}

void report_archive_text(Text *text, const Archive *archive, int64_t now_s, json_t *next)
{
    g_autoptr(GPtrArray) warnings = archive_warnings(archive, now_s);
    network_add_doubts(archive->network, warnings);
    show_heading(text, archive, now_s);
    if (archive_can_calibrate(archive)) {
        g_autoptr(json_t) discovery = discovery_of_archive(archive);
        show_field(text, archive);
        discovery_text(text, discovery, NULL);
    }
    show_network(text, archive);
    show_gaps(text, archive->gaps);
    text_list(text, TONE_DOUBTFUL, "warning", warnings);
    next_to_text(text, next);
}
