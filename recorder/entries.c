#include "recorder/entries.h"

#include "archives/echo.h"
#include "archives/request.h"
#include "archives/request_body.h"
#include "base/interrupt.h"
#include "recorder/timings.h"
#include "recorder/upgrades.h"

#include <string.h>

typedef enum {
    OUTCOME_ANSWERED,
    OUTCOME_FAILED,    /* or still unanswered when the load ended */
    OUTCOME_CANCELLED, /* by the page, before it had the body */
    OUTCOME_BODY_LOST, /* the page had it, but Chrome would not hand it over, or a HAR lacks it */
} Outcome;

/* What the body load has for one key. */
typedef struct {
    bool answered, answered_whole, failed, in_gaps;
} Coverage;

typedef struct {
    Archive *archive;
    const EntrySource *source;
    const CallKeys *keys;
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
        return cancelled ? OUTCOME_CANCELLED : request->body_failure ? OUTCOME_BODY_LOST : OUTCOME_FAILED;
    if (has_no_body(request) || capture_is_beacon(request))
        return OUTCOME_ANSWERED;
    size_t size = request->body ? g_bytes_get_size(request->body) : 0;
    /* The events before a break have reached the page. */
    if (request->failure && !cancelled && !(size && capture_is_event_stream(request)))
        return OUTCOME_FAILED;
    if (request->status == 206 && !size)
        return OUTCOME_BODY_LOST;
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
    if (request->body && g_bytes_get_size(request->body))
        return "it is past the size limit";
    return request->body_failure ? request->body_failure : "the page read none of it";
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

/* `from` (LoadHeader) may be NULL. */
static void copy_headers(Maker *maker, const GArray *from, GArray *to)
{
    for (guint i = 0; from && i < from->len; i++)
        headers_add(to, g_array_index(from, LoadHeader, i).name, g_array_index(from, LoadHeader, i).value);
    for (guint i = 0; i < to->len; i++) {
        Header *header = &g_array_index(to, Header, i);
        g_autofree char *value = header->value;
        maker->redacted |= secrets_redact_text(maker->source->secrets, value);
        header->value = request_scrub_header(maker->archive, header->name, value);
    }
}

/* Chrome reads no body of a redirect or a preflight, but a proxy's HAR may have it. That of a redirect repeats the
 * target, and so goes if that held a credential. */
static bool keeps_unread_body(const LoadRequest *request, const Entry *entry)
{
    return g_bytes_get_size(request->body) && request->status != 204 && request->status != 205 &&
           !g_str_equal(request->method, "HEAD") &&
           g_strcmp0(capture_header(request, "location"), entry_header(entry, "location")) == 0;
}

static bool copy_response(Maker *maker, const LoadRequest *request, const Question *question, Entry *entry,
                          GError **error)
{
    const EntrySource *source = maker->source;
    entry->status = request->status == 304 && !has_no_body(request) ? 200 : request->status;
    entry->encoding = encoding_of(request);
    /* The part of a range that came is a range too, and ends there. */
    entry->stays_open = request->still_open && request->status != 206;
    copy_headers(maker, request->headers, entry->headers);
    copy_headers(maker, request->hints, entry->hints);
    const char *length = capture_header(request, "content-length");
    if (length && g_str_equal(request->method, "HEAD"))
        entry->body_bytes = g_ascii_strtoull(length, NULL, 10);
    if (!request->body || (has_no_body(request) && !keeps_unread_body(request, entry)))
        return true;
    g_autoptr(GBytes) body = secrets_redact_bytes(source->secrets, request->body);
    maker->redacted |= body != request->body;
    entry->build_path = source->build ? g_strdup(build_path_of(source->build, request)) : NULL;
    entry->body_bytes = g_bytes_get_size(body);
    if (question->body)
        echoes_find(maker->archive, question, 1, body, entry->echoes);
    entry->body = archive_writer_add_body(source->writer, body, error);
    return entry->body;
}

/* A stream is meant to be open at the end. A download is not. */
static bool is_cut_short(const Maker *maker, const LoadRequest *request)
{
    return request->still_open && !capture_is_media(request) &&
           (capture_header(request, "content-length") || timings_usually_got_further(maker->timings, request));
}

static bool add_entry(Maker *maker, const LoadRequest *request, const char *key, GError **error)
{
    const Coverage *coverage = coverage_of(maker, key);
    Outcome outcome = outcome_of(request);
    /* If the page is slower to give up in a replay, it should meet the answer and not a failure or a part. */
    bool given_up = outcome == OUTCOME_CANCELLED ? coverage->answered
                                                 : request->still_open && capture_was_cancelled(request) &&
                                                       request->status != 206 && coverage->answered_whole;
    /* A page that did read it would wait for ever. */
    bool is_hollow = is_cut_short(maker, request) && g_bytes_get_size(request->body) == 0;
    if (outcome == OUTCOME_BODY_LOST || given_up || is_hollow)
        return true;
    Entry *entry = archive_add_entry(maker->archive);
    entry->method = g_strdup(request->method);
    entry->url = request_scrub_url(maker->archive, request->url);
    entry->type = g_strdup(request->type ? request->type : "Other");
    entry->is_page = request->is_page;
    entry->has_request_body = request->has_request_body;
    GBytes *asked = request->request_body;
    Question question = {request->request_content_type, asked, 0};
    if (asked)
        request_body_describe(maker->archive, question.content_type, asked, entry);
    if (outcome == OUTCOME_ANSWERED && !copy_response(maker, request, &question, entry, error))
        return false;
    timings_fill_entry(maker->timings, request, entry);
    return true;
}

static bool can_be_gap(const Maker *maker, const LoadRequest *request)
{
    g_autofree char *location = g_strndup(request->url, strcspn(request->url, "?#"));
    const Build *build = maker->source->build;
    bool from_build = build && !request->is_page && g_str_equal(request->method, "GET") &&
                      build_serves(build, maker->archive, request->url);
    /* A player cancels a range once it has what it needs. */
    bool unwanted = capture_was_cancelled(request) && !(request->status == 206 && capture_is_media(request));
    return !from_build && !capture_is_beacon(request) && !unwanted && !g_str_has_suffix(location, "/favicon.ico");
}

static void add_gap(const Maker *maker, const LoadRequest *request, Coverage *coverage, const char *reason)
{
    if (coverage->in_gaps || !can_be_gap(maker, request))
        return;
    coverage->in_gaps = true;
    g_autofree char *url = request_scrub_url(maker->archive, request->url);
    Gap *gap = archive_add_gap(maker->archive, request->method, url, reason);
    if (!request->request_body || !strchr(call_key(maker->keys, request), '\n'))
        return;
    /* The body is one that repeats, so it tells which later answer closes the gap. */
    g_autoptr(GBytes) asked = secrets_redact_bytes(maker->source->secrets, request->request_body);
    gap->body_key = request_body_key(maker->archive, url, request->request_content_type, asked);
}

static void add_gap_if_lost(const Maker *maker, const LoadRequest *request, const char *key)
{
    Coverage *coverage = coverage_of(maker, key);
    /* Another answer stands in for a lost one only if it is to the same question. */
    bool is_alike =
        !request->has_request_body && !request->is_page && (request->status != 206 || capture_is_media(request));
    if (outcome_of(request) != OUTCOME_BODY_LOST || (coverage->answered && is_alike))
        return;
    g_autofree char *reason = g_strdup_printf("its body could not be had: %s", why_lost(request));
    add_gap(maker, request, coverage, reason);
}

static void add_gap_if_cut_short(const Maker *maker, const LoadRequest *request, const char *key)
{
    Coverage *coverage = coverage_of(maker, key);
    if (is_cut_short(maker, request) && (!coverage->answered_whole || request->status == 206))
        add_gap(maker, request, coverage, "its body could not be had: the page had not read it all when it settled");
}

static void add_gap_if_missed(const Maker *maker, const LoadRequest *request, const char *key)
{
    Coverage *coverage = coverage_of(maker, key);
    if (coverage->answered || !timings_usually_answered(maker->timings, key))
        return;
    add_gap(maker, request, coverage,
            coverage->failed        ? "the timing runs got an answer, but the body run did not"
            : request->request_body ? "the timing runs sent a body or operation that the body run did not"
                                    : "the timing runs asked for it, but the body run did not");
}

static void note_outcome(const Maker *maker, const LoadRequest *request, const char *key)
{
    Coverage *coverage = coverage_of(maker, key);
    coverage->answered |= outcome_of(request) == OUTCOME_ANSWERED;
    coverage->answered_whole |= outcome_of(request) == OUTCOME_ANSWERED && !request->still_open;
    coverage->failed |= outcome_of(request) != OUTCOME_ANSWERED;
}

static void each_request(const Maker *maker, const Load *load,
                         void (*visit)(const Maker *, const LoadRequest *, const char *key))
{
    for (guint i = 0; i < load->requests->len; i++) {
        const char *key = call_key(maker->keys, load->requests->pdata[i]);
        if (key)
            visit(maker, load->requests->pdata[i], key);
    }
}

/* Chrome remembers a preflight for a while, so the body run may have done without. It has no body to lack. */
static bool add_preflights(Maker *maker, const Load *run, GError **error)
{
    for (guint i = 0; i < run->requests->len; i++) {
        const LoadRequest *request = run->requests->pdata[i];
        const char *key = g_strcmp0(request->type, "Preflight") == 0 ? call_key(maker->keys, request) : NULL;
        if (!key || coverage_of(maker, key)->answered || outcome_of(request) != OUTCOME_ANSWERED)
            continue;
        note_outcome(maker, request, key);
        if (!add_entry(maker, request, key, error))
            return false;
    }
    return true;
}

bool entries_add_from(Archive *archive, const EntrySource *source, const Load *part, bool *redacted, GError **error)
{
    const Capture *capture = source->capture;
    g_autoptr(CallKeys) keys = call_keys_new(archive, capture);
    g_autoptr(Timings) timings = timings_new(capture, keys);
    g_autoptr(GHashTable) coverage = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Maker maker = {archive, source, keys, timings, coverage, false};

    each_request(&maker, capture->bodies, note_outcome);
    for (guint i = 0; i < part->requests->len; i++) {
        const LoadRequest *request = part->requests->pdata[i];
        const char *key = call_key(keys, request);
        if (!interrupt_check(error) || (key && !add_entry(&maker, request, key, error)))
            return false;
    }
    for (guint run = 0; run < capture->runs->len; run++)
        if (!add_preflights(&maker, capture->runs->pdata[run], error))
            return false;
    upgrades_apply(archive, part);
    each_request(&maker, part, add_gap_if_lost);
    each_request(&maker, part, add_gap_if_cut_short);
    for (guint run = 0; run < capture->runs->len; run++)
        each_request(&maker, capture->runs->pdata[run], add_gap_if_missed);
    if (part == capture->bodies)
        timings_fill_static(timings, archive);
    *redacted |= maker.redacted;
    return true;
}

bool entries_add(Archive *archive, const EntrySource *source, bool *redacted, GError **error)
{
    return entries_add_from(archive, source, source->capture->bodies, redacted, error);
}
