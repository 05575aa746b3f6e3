#include "recorder/assemble.h"

#include "archives/request.h"
#include "recorder/entries.h"
#include "recorder/notes.h"
#include "recorder/sockets.h"
#include "recorder/volatile.h"
#include "recorder/waterfall.h"

#include <math.h>
#include <string.h>

static void add_cookie_name(GHashTable *names, const char *cookie)
{
    char *name = g_strndup(cookie, strcspn(cookie, "="));
    g_hash_table_add(names, g_strstrip(name));
}

/* A replay starts with a placeholder for each of these. A cookie that a script set is left out: the script sets it
 * again, and finding it there would make a first visit look like a second. */
static void list_cookies(Archive *archive, const LoadOptions *options, const Load *load)
{
    g_autoptr(GHashTable) given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *const *cookie = options->cookies; cookie && *cookie; cookie++)
        add_cookie_name(given, *cookie);
    for (guint i = 0; i < load->requests->len; i++) {
        const GArray *headers = ((const LoadRequest *)load->requests->pdata[i])->headers;
        for (guint h = 0; h < headers->len; h++)
            if (g_str_equal(g_array_index(headers, LoadHeader, h).name, "set-cookie"))
                add_cookie_name(given, g_array_index(headers, LoadHeader, h).value);
    }
    for (guint i = 0; i < load->cookie_names->len; i++)
        if (g_hash_table_contains(given, load->cookie_names->pdata[i]))
            g_ptr_array_add(archive->cookie_names, g_strdup(load->cookie_names->pdata[i]));
}

static void describe_load(Archive *archive, const LoadOptions *options, const Load *load)
{
    archive->url = g_strdup(options->url);
    archive->final_url = g_strdup(load->final_url);
    archive->gate = g_strdup(options->gate);
    archive->ignore_lcp = g_strdup(options->ignore_lcp);
    for (const char *const *block = options->block; block && *block; block++)
        g_ptr_array_add(archive->block, g_strdup(*block));
    archive->settle_ms = options->settle_ms > 0 ? options->settle_ms : LOAD_SETTLE_MS;
    archive->viewport_width = options->width ? options->width : LOAD_WIDTH;
    archive->viewport_height = options->height ? options->height : LOAD_HEIGHT;
    list_cookies(archive, options, load);
    archive->local_storage_keys = load->local_storage_keys;
}

/* The one that most runs had. */
static char *usual_rating(const GPtrArray *runs)
{
    static const char *const ratings[] = {"4g", "3g", "2g", "slow-2g"};
    const char *usual = NULL;
    guint most = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(ratings); i++) {
        guint count = 0;
        for (guint run = 0; run < runs->len; run++)
            count += g_strcmp0(((const Load *)runs->pdata[run])->rating, ratings[i]) == 0;
        if (count > most) {
            most = count;
            usual = ratings[i];
        }
    }
    return g_strdup(usual);
}

static void spare_bytes(Secrets *secrets, GBytes *bytes)
{
    secrets_spare(secrets, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

/* A value in the build's files, such as a public API key or a version, is no secret. Were it replaced elsewhere, the
 * build would ask for URLs that the archive no longer has. */
static bool add_build(Archive *archive, Build *build, const Load *load, Secrets *secrets, ArchiveWriter *writer,
                      GError **error)
{
    build_match(build, load, archive);
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        const char *path = build_path_of(build, request);
        if (path) {
            secrets_spare(secrets, path, strlen(path));
            spare_bytes(secrets, request->body);
        }
    }
    g_autoptr(GBytes) document = build_read_document(build, archive, load);
    if (!document)
        return true;
    spare_bytes(secrets, document);
    archive->build_document = archive_writer_add_body(writer, document, error);
    return archive->build_document;
}

static bool redact_load(const Secrets *secrets, Load *load)
{
    bool redacted = secrets_redact_text(secrets, load->final_url);
    redacted |= secrets_redact_text(secrets, load->lcp_element);
    for (guint i = 0; i < load->requests->len; i++) {
        LoadRequest *request = load->requests->pdata[i];
        redacted |= secrets_redact_text(secrets, request->url);
        redacted |= secrets_redact_text(secrets, request->initiator_url);
    }
    return redacted;
}

static void redact_evidence(const Secrets *secrets, const void *owner, const FittedField *fields)
{
    for (const FittedField *field = fields; field->key; field++)
        secrets_redact_text(secrets, fitted_member(owner, field)->evidence);
}

static void redact_description(const Secrets *secrets, Archive *archive)
{
    char **addresses[] = {&archive->url, &archive->final_url};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
        g_autofree char *address = *addresses[i];
        secrets_redact_text(secrets, address);
        *addresses[i] = request_scrub_reference(archive, address);
    }
    secrets_redact_text(secrets, archive->gate);
    const GPtrArray *lists[] = {archive->block, archive->cookie_names, archive->mounts, archive->notes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (guint k = 0; k < lists[i]->len; k++)
            secrets_redact_text(secrets, lists[i]->pdata[k]);
    redact_evidence(secrets, archive->network, network_fields);
    for (guint i = 0; i < archive->network->groups->len; i++)
        redact_evidence(secrets, archive->network->groups->pdata[i], host_group_fields);
}

static void add_runs(Archive *archive, const Capture *capture)
{
    for (guint i = 0; i < capture->runs->len; i++) {
        Run *run = waterfall_from_load(archive, capture->runs->pdata[i]);
        const GArray *times = capture->server_times->pdata[i];
        for (guint k = 0; k < run->requests->len; k++)
            g_array_index(run->requests, RunRequest, k).server_ms = g_array_index(times, ServerTimes, k).server_ms;
        g_ptr_array_add(archive->runs, run);
    }
    waterfall_medians(archive->runs, archive->field_ms);
}

bool assemble_archive(Archive *archive, const LoadOptions *options, const Capture *capture, Build *build,
                      ArchiveWriter *writer, GError **error)
{
    describe_load(archive, options, capture->bodies);
    archive->rating = usual_rating(capture->runs);
    g_autoptr(Secrets) secrets = secrets_new(capture, options->cookies);
    if (!build)
        g_ptr_array_add(archive->mounts, capture_root(capture->bodies));
    else if (!add_build(archive, build, capture->bodies, secrets, writer, error))
        return false;

    /* Placeholders go in before URLs are scrubbed and compared, as they are what a replayed page will send. */
    g_autoptr(GPtrArray) loads = capture_loads(capture);
    bool redacted = false;
    for (guint i = 0; i < loads->len; i++)
        redacted |= redact_load(secrets, loads->pdata[i]);
    redact_description(secrets, archive);
    volatile_learn(archive, loads);
    EntrySource source = {capture, build, secrets, writer};
    if (!entries_add(archive, &source, &redacted, error) || !sockets_add(archive, &source, &redacted, error))
        return false;
    add_runs(archive, capture);

    notes_add(archive, options, capture);
    if (archive->gate && isnan(archive->field_ms[ROW_GATE_START]))
        archive_add_note(archive, "most runs made no fetch or XHR with '%s' in its URL; check --gate", archive->gate);
    if (redacted)
        archive_add_note(archive, "the site echoes a cookie or authorization value in a URL or a response; the archive "
                                  "has a placeholder of the same length there");
    return true;
}
