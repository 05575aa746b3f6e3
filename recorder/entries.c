#include "recorder/entries.h"

#include "archives/request.h"
#include "base/interrupt.h"
#include "recorder/timings.h"

#include <string.h>

typedef enum {
    OUTCOME_ANSWERED,
    OUTCOME_FAILED,    /* or still open when the load ended */
    OUTCOME_CANCELLED, /* by the page, before it had the body */
    OUTCOME_BODY_LOST, /* the page had it, but Chrome would not hand it over */
} Outcome;

/* What the body load has for one key. */
typedef struct {
    guint count;
    bool answered, failed, in_gaps;
} Coverage;

typedef struct {
    Archive *archive;
    const EntrySource *source;
    const Timings *timings;
    GHashTable *coverage; /* key to Coverage * */
    bool redacted;
} Maker;

static bool has_no_body(const LoadRequest *request)
{
    int status = request->status;
    bool is_redirect = status >= 300 && status < 400 && status != 304 && capture_header(request, "location");
    return is_redirect || status == 204 || status == 205 || g_str_equal(request->method, "HEAD") ||
           g_strcmp0(request->type, "Preflight") == 0;
}

static Outcome outcome_of(const LoadRequest *request)
{
    bool cancelled = capture_was_cancelled(request);
    if (request->status < 200)
        return cancelled ? OUTCOME_CANCELLED : OUTCOME_FAILED;
    if (has_no_body(request) || capture_is_beacon(request))
        return OUTCOME_ANSWERED;
    if (request->failure && !cancelled)
        return OUTCOME_FAILED;
    size_t size = request->body ? g_bytes_get_size(request->body) : 0;
    /* Chrome gives up on a script or a style sheet with an error status, and reads no more of it. */
    if (cancelled && !request->body)
        return request->status >= 400 ? OUTCOME_ANSWERED : OUTCOME_CANCELLED;
    if (size > ARCHIVE_MAX_BODY_BYTES || (request->status == 304 && size == 0) ||
        (!request->body && request->body_failure))
        return OUTCOME_BODY_LOST;
    return OUTCOME_ANSWERED;
}

static const char *why_lost(const LoadRequest *request)
{
    if (request->status == 304)
        return "it was answered 304, without a body";
    return request->body ? "it is past the size limit" : request->body_failure;
}

static Coverage *coverage_of(const Maker *maker, const char *key)
{
    Coverage *coverage = g_hash_table_lookup(maker->coverage, key);
    if (!coverage)
        g_hash_table_insert(maker->coverage, g_strdup(key), coverage = g_new0(Coverage, 1));
    return coverage;
}

static char *encoding_of(const LoadRequest *request)
{
    /* dcb and dcz are Brotli and zstd with a dictionary. */
    static const char *const names[][2] = {{"gzip", "gzip"}, {"x-gzip", "gzip"}, {"br", "br"},          {"dcb", "br"},
                                           {"zstd", "zstd"}, {"dcz", "zstd"},    {"deflate", "deflate"}};
    const char *given = capture_header(request, "content-encoding");
    for (size_t i = 0; given && i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strcasecmp(given, names[i][0]) == 0)
            return g_strdup(names[i][1]);
    return NULL;
}

static void copy_headers(Maker *maker, const LoadRequest *request, Entry *entry)
{
    for (guint i = 0; request->headers && i < request->headers->len; i++) {
        const LoadHeader *header = &g_array_index(request->headers, LoadHeader, i);
        entry_add_header(entry, header->name, header->value);
    }
    for (guint i = 0; i < entry->headers->len; i++) {
        Header *header = &g_array_index(entry->headers, Header, i);
        g_autofree char *value = header->value;
        maker->redacted |= secrets_redact_text(maker->source->secrets, value);
        header->value = request_scrub_header(maker->archive, header->name, value);
    }
}

static void hash_request_body(const Maker *maker, const LoadRequest *request, Entry *entry)
{
    entry->has_request_body = request->has_request_body;
    if (!request->has_request_body || !request->request_body)
        return;
    /* In a replay the page knows only the placeholders, and sends those. */
    g_autoptr(GBytes) body = secrets_redact_bytes(maker->source->secrets, request->request_body);
    entry->request_hash = request_hash_body(maker->archive, body);
    entry->request_normal_hash = request_hash_normal_body(maker->archive, request->request_content_type, body);
}

static bool copy_response(Maker *maker, const LoadRequest *request, Entry *entry, GError **error)
{
    const EntrySource *source = maker->source;
    entry->status = request->status == 304 && !has_no_body(request) ? 200 : request->status;
    entry->encoding = encoding_of(request);
    copy_headers(maker, request, entry);
    const char *length = capture_header(request, "content-length");
    if (length && g_str_equal(request->method, "HEAD"))
        entry->body_bytes = g_ascii_strtoull(length, NULL, 10);
    if (!request->body || has_no_body(request))
        return true;
    g_autoptr(GBytes) body = secrets_redact_bytes(source->secrets, request->body);
    maker->redacted |= body != request->body;
    entry->build_path = source->build ? g_strdup(build_path_of(source->build, request)) : NULL;
    entry->body_bytes = g_bytes_get_size(body);
    entry->body = archive_writer_add_body(source->writer, body, error);
    return entry->body;
}

static bool add_entry(Maker *maker, const LoadRequest *request, const char *key, GError **error)
{
    Coverage *coverage = coverage_of(maker, key);
    guint occurrence = coverage->count++;
    Outcome outcome = outcome_of(request);
    /* If the page is slower to give up in a replay, it should meet the answer and not a failure. */
    if (outcome == OUTCOME_BODY_LOST || (outcome == OUTCOME_CANCELLED && coverage->answered))
        return true;
    Entry *entry = archive_add_entry(maker->archive);
    entry->method = g_strdup(request->method);
    entry->url = request_scrub_url(maker->archive, request->url);
    entry->type = g_strdup(request->type ? request->type : "Other");
    entry->is_page = request->is_page;
    hash_request_body(maker, request, entry);
    if (outcome == OUTCOME_ANSWERED && !copy_response(maker, request, entry, error))
        return false;
    timings_fill_entry(maker->timings, key, occurrence, request, entry);
    return true;
}

static bool can_be_gap(const Maker *maker, const LoadRequest *request)
{
    g_autofree char *location = g_strndup(request->url, strcspn(request->url, "?#"));
    const Build *build = maker->source->build;
    bool from_build = build && !request->is_page && g_str_equal(request->method, "GET") &&
                      build_serves(build, maker->archive, request->url);
    return !from_build && !capture_is_beacon(request) && !capture_was_cancelled(request) &&
           !g_str_has_suffix(location, "/favicon.ico");
}

static void add_gap(const Maker *maker, const LoadRequest *request, Coverage *coverage, const char *reason)
{
    if (coverage->in_gaps || !can_be_gap(maker, request))
        return;
    coverage->in_gaps = true;
    g_autofree char *url = request_scrub_url(maker->archive, request->url);
    archive_add_gap(maker->archive, request->method, url, reason);
}

static void add_gap_if_lost(const Maker *maker, const LoadRequest *request, const char *key)
{
    Coverage *coverage = coverage_of(maker, key);
    /* Another answer stands in for a lost one only if it is to the same question. */
    if (outcome_of(request) != OUTCOME_BODY_LOST ||
        (coverage->answered && !request->has_request_body && !request->is_page))
        return;
    g_autofree char *reason = g_strdup_printf("its body could not be had: %s", why_lost(request));
    add_gap(maker, request, coverage, reason);
}

static void add_gap_if_missed(const Maker *maker, const LoadRequest *request, const char *key)
{
    Coverage *coverage = coverage_of(maker, key);
    if (!coverage->answered && timings_usually_answered(maker->timings, key))
        add_gap(maker, request, coverage,
                coverage->failed ? "the timing runs got an answer, but the body run did not"
                                 : "the timing runs asked for it, but the body run did not");
}

static void note_outcome(const Maker *maker, const LoadRequest *request, const char *key)
{
    Coverage *coverage = coverage_of(maker, key);
    coverage->answered |= outcome_of(request) == OUTCOME_ANSWERED;
    coverage->failed |= outcome_of(request) != OUTCOME_ANSWERED;
}

/* NULL for a request that a replay's server would not see. */
static char *key_of(const Maker *maker, const LoadRequest *request)
{
    return capture_reaches_server(request) ? request_key(maker->archive, request->method, request->url) : NULL;
}

static void each_request(const Maker *maker, const Load *load,
                         void (*visit)(const Maker *, const LoadRequest *, const char *key))
{
    for (guint i = 0; i < load->requests->len; i++) {
        g_autofree char *key = key_of(maker, load->requests->pdata[i]);
        if (key)
            visit(maker, load->requests->pdata[i], key);
    }
}

bool entries_add(Archive *archive, const EntrySource *source, bool *redacted, GError **error)
{
    const Capture *capture = source->capture;
    g_autoptr(Timings) timings = timings_new(archive, capture);
    g_autoptr(GHashTable) coverage = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Maker maker = {archive, source, timings, coverage, false};

    each_request(&maker, capture->bodies, note_outcome);
    for (guint i = 0; i < capture->bodies->requests->len; i++) {
        const LoadRequest *request = capture->bodies->requests->pdata[i];
        g_autofree char *key = key_of(&maker, request);
        if (!interrupt_check(error) || (key && !add_entry(&maker, request, key, error)))
            return false;
    }
    each_request(&maker, capture->bodies, add_gap_if_lost);
    for (guint run = 0; run < capture->runs->len; run++)
        each_request(&maker, capture->runs->pdata[run], add_gap_if_missed);
    timings_fill_static(timings, archive);
    *redacted |= maker.redacted;
    return true;
}
