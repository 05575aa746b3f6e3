#include "recorder/assemble.h"

#include "archives/mounts.h"
#include "archives/request.h"
#include "browser/sockets.h"
#include "recorder/entries.h"
#include "recorder/notes.h"
#include "recorder/sockets.h"
#include "recorder/stand_ins.h"
#include "recorder/volatile.h"
#include "recorder/waterfall.h"
#include "recorder/workload/plays.h"

#include <math.h>
#include <string.h>

static void add_names(GPtrArray *names, const char *const *pairs, const char *separator)
{
    for (; pairs && *pairs; pairs++) {
        char *name = g_strndup(*pairs, strcspn(*pairs, separator));
        g_ptr_array_add(names, g_strstrip(name));
    }
}

static void describe_load(Archive *archive, const LoadOptions *options, const Load *load)
{
    archive->url = g_strdup(options->url);
    archive->final_url = g_strdup(load->final_url);
    archive->gate = g_strdup(options->gate);
    archive->ignore_lcp = g_strdup(options->ignore_lcp);
    for (const char *const *block = options->block; block && *block; block++)
        g_ptr_array_add(archive->block, g_strdup(*block));
    add_names(archive->given_cookies, options->cookies, "=");
    add_names(archive->given_headers, options->headers, ":");
    archive->settle_ms = options->settle_ms > 0 ? options->settle_ms : LOAD_SETTLE_MS;
    archive->viewport_width = options->width ? options->width : LOAD_WIDTH;
    archive->viewport_height = options->height ? options->height : LOAD_HEIGHT;
    archive->clock_ms = load->clock_ms > 0 ? load->clock_ms : NAN;
    archive->time_zone = g_strdup(load->time_zone);
    archive->languages = g_strdup(load->languages);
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
static void spare_build(Secrets *secrets, const Build *build, const Load *load)
{
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        const char *path = build_path_of(build, request);
        if (path) {
            secrets_spare(secrets, path, strlen(path));
            spare_bytes(secrets, request->body);
        }
    }
}

static bool add_build(Archive *archive, Build *build, const Load *load, Secrets *secrets, ArchiveWriter *writer,
                      GError **error)
{
    build_match(build, load, archive);
    spare_build(secrets, build, load);
    g_autoptr(GBytes) document = capture_document(load) ? build_read_document(build, archive, load) : NULL;
    if (!document)
        return true;
    spare_bytes(secrets, document);
    archive->build_document = archive_writer_add_body(writer, document, error);
    return archive->build_document;
}

static bool is_public_code(const LoadRequest *request)
{
    const char *caching = capture_header(request, "cache-control");
    g_autofree char *location = g_strndup(request->url, strcspn(request->url, "?#"));
    return request->body && g_regex_match_simple("\\.(m?js|css)$", location, G_REGEX_RAW, 0) &&
           !(caching && strstr(caching, "private"));
}

/* Without --build, these are the likeliest to be the build's files. An id in them is the app's, such as an OAuth
 * client's, and not the user's. */
static void spare_public_code(Secrets *secrets, const Load *load)
{
    for (guint i = 0; i < load->requests->len; i++) {
        const LoadRequest *request = load->requests->pdata[i];
        if (!is_public_code(request))
            continue;
        secrets_spare_ids(secrets, request->url, strcspn(request->url, "?#"));
        secrets_spare_ids(secrets, g_bytes_get_data(request->body, NULL), g_bytes_get_size(request->body));
    }
}

/* What a replayed page finds in the earlier archive, it will send as it is there. */
static bool spare_earlier(Secrets *secrets, const Archive *earlier, GError **error)
{
    for (guint i = 0; i < earlier->entries->len; i++) {
        const Entry *entry = earlier->entries->pdata[i];
        secrets_spare_ids(secrets, entry->url, strlen(entry->url));
        if (!entry->body)
            continue;
        g_autoptr(GBytes) body = archive_read_body(earlier, entry->body, error);
        if (!body)
            return false;
        if (entry->build_path)
            spare_bytes(secrets, body);
        else
            secrets_spare_ids(secrets, g_bytes_get_data(body, NULL), g_bytes_get_size(body));
    }
    return true;
}

static void mount_root(Archive *archive, const Load *load)
{
    g_autofree char *root = capture_root(load);
    for (guint i = 0; i < archive->mounts->len; i++)
        if (g_str_has_prefix(archive->mounts->pdata[i], root))
            return;
    g_ptr_array_add(archive->mounts, g_steal_pointer(&root));
}

/* Also matches the build, whose files say what is public. */
static Secrets *find_secrets(Archive *archive, const Assembly *assembly, GError **error)
{
    const Load *bodies = assembly->capture->bodies;
    const Archive *earlier = assembly->earlier;
    g_autoptr(Secrets) secrets = secrets_new(assembly->capture, assembly->options, earlier ? earlier->stand_ins : NULL);
    if (!assembly->build)
        mount_root(archive, bodies);
    else if (!add_build(archive, assembly->build, bodies, secrets, assembly->writer, error))
        return NULL;
    if (earlier && !spare_earlier(secrets, earlier, error))
        return NULL;
    spare_public_code(secrets, bodies);
    const Load *played = assembly->capture->played;
    if (played && assembly->build) {
        build_match_more(assembly->build, played, archive);
        spare_build(secrets, assembly->build, played);
    }
    if (played)
        spare_public_code(secrets, played);
    secrets_settle(secrets);
    return g_steal_pointer(&secrets);
}

static bool redact_load(const Secrets *secrets, Load *load)
{
    bool redacted = secrets_redact_text(secrets, load->final_url);
    redacted |= secrets_redact_text(secrets, load->lcp_element);
    for (guint i = 0; i < load->requests->len; i++) {
        LoadRequest *request = load->requests->pdata[i];
        redacted |= secrets_redact_text(secrets, request->url);
        redacted |= secrets_redact_text(secrets, request->initiator_url);
        g_autoptr(GBytes) sent = request->request_body;
        request->request_body = sent ? secrets_redact_bytes(secrets, sent) : NULL;
    }
    for (guint i = 0; i < load->sockets->len; i++)
        redacted |= secrets_redact_text(secrets, ((LoadSocket *)load->sockets->pdata[i])->url);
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
    const GPtrArray *lists[] = {archive->block, archive->cookie_names,  archive->mounts,
                                archive->notes, archive->given_cookies, archive->given_mounts};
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

static void note_interception(Archive *archive, const GPtrArray *runs)
{
    bool intercepted = false;
    for (guint i = 0; i < runs->len; i++)
        intercepted |= ((const Load *)runs->pdata[i])->headers_intercepted;
    if (intercepted)
        archive_add_note(archive, "--header held up each request to the page's origin for a moment, so the field times "
                                  "may be longer than a replay's; a cookie or --storage-state costs no time");
}

bool assemble_archive(Archive *archive, const Assembly *assembly, GError **error)
{
    const LoadOptions *options = assembly->options;
    const Capture *capture = assembly->capture;
    describe_load(archive, options, capture->bodies);
    archive->rating = usual_rating(capture->runs);
    if (!archive_add_mounts(archive, assembly->mounts, error))
        return false;
    for (guint i = 0; i < archive->mounts->len; i++)
        g_ptr_array_add(archive->given_mounts, g_strdup(archive->mounts->pdata[i]));
    g_autoptr(Secrets) secrets = find_secrets(archive, assembly, error);
    if (!secrets)
        return false;
    stand_ins_add(archive, options, capture->bodies, secrets);

    /* Placeholders go in before URLs are scrubbed and compared, as they are what a replayed page will send. */
    g_autoptr(GPtrArray) loads = capture_loads(capture), all = capture_loads_and_plays(capture);
    bool redacted = false;
    for (guint i = 0; i < all->len; i++)
        redacted |= redact_load(secrets, all->pdata[i]);
    redact_description(secrets, archive);
    volatile_learn(archive, loads);
    EntrySource source = {capture, assembly->build, secrets, assembly->writer};
    if (!entries_add(archive, &source, &redacted, error) ||
        (capture->played && !plays_add_entries(archive, &source, &redacted, error)) ||
        !sockets_add(archive, &source, &redacted, error))
        return false;
    add_runs(archive, capture);

    notes_add(archive, options, capture);
    note_interception(archive, capture->runs);
    if (archive->gate && isnan(archive->field_ms[ROW_GATE_START]))
        archive_add_note(archive, "most runs made no fetch or XHR with '%s' in its URL; check --gate", archive->gate);
    if (redacted)
        archive_add_note(archive, "the site echoes a credential or a stored id in a URL or a response; the archive "
                                  "has a placeholder of the same length there");
    return true;
}
