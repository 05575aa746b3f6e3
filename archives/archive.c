/* An archive in memory. */
#include "archives/archive.h"

#include "archives/pack/pack.h"
#include "archives/socket.h"

#include <math.h>
#include <string.h>

const char *row_key(Row row)
{
    static const char *const keys[ROW_COUNT] = {"lcp",        "fcp",      "documentEnd",  "gateStart",
                                                "beforeGate", "gateTtfb", "gateDownload", "afterGate"};
    return keys[row];
}

static void clear_echo(void *echo)
{
    g_free(((Echo *)echo)->field);
}

GArray *echoes_new(void)
{
    GArray *echoes = g_array_new(FALSE, TRUE, sizeof(Echo));
    g_array_set_clear_func(echoes, clear_echo);
    return echoes;
}

static void free_entry(void *data)
{
    Entry *entry = data;
    g_free(entry->method);
    g_free(entry->url);
    g_free(entry->type);
    g_free(entry->request_hash);
    g_free(entry->request_normal_hash);
    g_ptr_array_unref(entry->request_fields);
    g_array_unref(entry->echoes);
    g_array_unref(entry->hints);
    g_array_unref(entry->headers);
    g_free(entry->body);
    g_free(entry->encoding);
    g_free(entry->build_path);
    g_array_unref(entry->pauses);
    g_free(entry);
}

static void free_gap(void *data)
{
    Gap *gap = data;
    g_free(gap->method);
    g_free(gap->url);
    g_free(gap->reason);
    g_free(gap->body_key);
    g_free(gap);
}

static void free_volatile_param(void *data)
{
    VolatileParam *param = data;
    g_free(param->endpoint);
    g_free(param->name);
    g_free(param);
}

static void clear_run_request(void *data)
{
    RunRequest *request = data;
    g_free(request->method);
    g_free(request->url);
    g_free(request->type);
    g_free(request->priority);
    g_free(request->initiator_url);
}

Run *run_new(void)
{
    Run *run = g_new0(Run, 1);
    for (Row row = 0; row < ROW_COUNT; row++)
        run->rows_ms[row] = NAN;
    run->requests = g_array_new(FALSE, TRUE, sizeof(RunRequest));
    g_array_set_clear_func(run->requests, clear_run_request);
    return run;
}

void run_free(Run *run)
{
    if (!run)
        return;
    g_free(run->gate_url);
    g_free(run->lcp_element);
    g_array_unref(run->requests);
    g_free(run);
}

Archive *archive_new(void)
{
    Archive *archive = g_new0(Archive, 1);
    archive->recorded_at_s = g_get_real_time() / G_USEC_PER_SEC;
    archive->tool_version = g_strdup(REPRISE_VERSION);
    archive->cpu_score = NAN;
    archive->salt = g_strdup_printf("%08x%08x%08x%08x", g_random_int(), g_random_int(), g_random_int(), g_random_int());
    archive->block = g_ptr_array_new_with_free_func(g_free);
    archive->cookie_names = g_ptr_array_new_with_free_func(g_free);
    archive->mounts = g_ptr_array_new_with_free_func(g_free);
    archive->given_cookies = g_ptr_array_new_with_free_func(g_free);
    archive->given_headers = g_ptr_array_new_with_free_func(g_free);
    archive->given_mounts = g_ptr_array_new_with_free_func(g_free);
    archive->network = network_new();
    archive->static_server_ms = g_array_new(FALSE, FALSE, sizeof(double));
    archive->entries = g_ptr_array_new_with_free_func(free_entry);
    archive->volatile_params = g_ptr_array_new_with_free_func(free_volatile_param);
    archive->volatile_fields = g_ptr_array_new_with_free_func(free_volatile_param);
    archive->ignored_params = g_ptr_array_new_with_free_func(g_free);
    archive->sockets = g_ptr_array_new_with_free_func((GDestroyNotify)socket_free);
    archive->stand_ins = site_state_new();
    archive->clock_ms = NAN;
    archive->gaps = g_ptr_array_new_with_free_func(free_gap);
    archive->notes = g_ptr_array_new_with_free_func(g_free);
    for (Row row = 0; row < ROW_COUNT; row++)
        archive->field_ms[row] = NAN;
    archive->runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    archive->body_sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return archive;
}

void archive_free(Archive *archive)
{
    if (!archive)
        return;
    char *texts[] = {archive->folder,        archive->tool_version,   archive->chrome_version, archive->salt,
                     archive->url,           archive->final_url,      archive->gate,           archive->ignore_lcp,
                     archive->build_folder,  archive->build_document, archive->rating,         archive->time_zone,
                     archive->languages,     archive->variant,        archive->pack_file,      archive->identity,
                     archive->build_listing, archive->build_digest};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    GPtrArray *lists[] = {archive->block,           archive->cookie_names,   archive->mounts,  archive->entries,
                          archive->volatile_params, archive->gaps,           archive->notes,   archive->runs,
                          archive->volatile_fields, archive->ignored_params, archive->sockets, archive->given_cookies,
                          archive->given_headers,   archive->given_mounts};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    pack_free(archive->pack);
    network_free(archive->network);
    site_state_free(archive->stand_ins);
    g_array_unref(archive->static_server_ms);
    g_hash_table_unref(archive->body_sizes);
    g_free(archive);
}

const char *archive_location(const Archive *archive)
{
    return archive->pack_file ? archive->pack_file : archive->folder;
}

Entry *archive_add_entry(Archive *archive)
{
    Entry *entry = g_new0(Entry, 1);
    entry->request_fields = g_ptr_array_new_with_free_func(g_free);
    entry->echoes = echoes_new();
    entry->hints = headers_new();
    entry->headers = headers_new();
    entry->pauses = g_array_new(FALSE, TRUE, sizeof(Pause));
    g_ptr_array_add(archive->entries, entry);
    return entry;
}

const Archive *archive_recording(const Archive *archive)
{
    return archive && !archive->is_blank ? archive : NULL;
}

const Entry *archive_page(const Archive *archive)
{
    for (guint i = 0; i < archive->entries->len; i++) {
        const Entry *entry = archive->entries->pdata[i];
        if (entry->is_page)
            return entry;
    }
    return NULL;
}

/* Whether the parameter is there; `place` is where it is or belongs. */
static bool find_volatile(const GPtrArray *sorted, const char *endpoint, const char *name, guint *place)
{
    guint low = 0, high = sorted->len;
    while (low < high) {
        *place = low + (high - low) / 2;
        const VolatileParam *param = sorted->pdata[*place];
        int order = strcmp(endpoint, param->endpoint);
        if (order == 0)
            order = strcmp(name, param->name);
        if (order == 0)
            return true;
        if (order < 0)
            high = *place;
        else
            low = *place + 1;
    }
    *place = low;
    return false;
}

static void add_volatile(GPtrArray *sorted, const char *endpoint, const char *name)
{
    guint place;
    if (find_volatile(sorted, endpoint, name, &place))
        return;
    VolatileParam param = {g_strdup(endpoint), g_strdup(name)};
    g_ptr_array_insert(sorted, (gint)place, g_memdup2(&param, sizeof param));
}

bool archive_param_is_volatile(const Archive *archive, const char *endpoint, const char *name)
{
    guint place;
    return find_volatile(archive->volatile_params, endpoint, name, &place) ||
           g_ptr_array_find_with_equal_func(archive->ignored_params, name, g_str_equal, NULL);
}

bool archive_field_is_volatile(const Archive *archive, const char *endpoint, const char *name)
{
    guint place;
    return find_volatile(archive->volatile_fields, endpoint, name, &place);
}

void archive_add_volatile_param(Archive *archive, const char *endpoint, const char *name)
{
    add_volatile(archive->volatile_params, endpoint, name);
}

void archive_add_volatile_field(Archive *archive, const char *endpoint, const char *name)
{
    add_volatile(archive->volatile_fields, endpoint, name);
}

Gap *archive_add_gap(Archive *archive, const char *method, const char *url, const char *reason)
{
    Gap gap = {g_strdup(method), g_strdup(url), g_strdup(reason), NULL};
    g_ptr_array_add(archive->gaps, g_memdup2(&gap, sizeof gap));
    return archive->gaps->pdata[archive->gaps->len - 1];
}

void archive_add_note(Archive *archive, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(archive->notes, g_strdup_vprintf(format, values));
    va_end(values);
}
