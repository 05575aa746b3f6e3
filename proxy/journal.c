#include "proxy/journal.h"

#include "archives/request.h"
#include "base/log.h"
#include "proxy/miss.h"
#include "proxy/site_request.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    REST_US = 20 * 1000,        /* between batches, so that a busy server seldom has to wake the writer */
    EXPLAINING_US = 500 * 1000, /* of one batch; its later misses come without their nearest request */
    PARTING_US = 1500 * 1000,   /* for what is left at the end */
    POLL_MS = 100,
    MOST_BODY_BYTES = 1 << 20, /* a miss with a larger one is not explained */
    NOTE_BYTES = 1024,         /* about what a note takes beyond its URL and body */
};

/* A line that is no hit. */
typedef struct {
    guint place; /* how much of the batch's hits comes before it */
    int status;
    SiteRequest *request; /* NULL if the text is all */
    char *text;           /* the problem, or NULL for a plain miss */
    bool is_whole;        /* the request has its body */
} Note;

/* It is followed by "METHOD URL" and a NUL. */
typedef struct {
    size_t body_bytes, text_bytes;
    int status;
    Source source;
} Hit;

typedef struct {
    GString *hits;
    GArray *notes;
    size_t note_bytes;
    uint64_t dropped_hits, dropped_notes;
} Batch;

struct Journal {
    int fd;
    const Archive *archive;
    Archive *salted; /* only for its salt, to scrub URLs */
    bool has_hits;
    GThread *thread;
    _Atomic int64_t deadline_us; /* 0 until the journal is being freed */
    GString *out;                /* the writer's */

    GMutex lock;
    GCond woken;
    bool has_news;
    Batch batch;
};

static void clear_note(void *data)
{
    Note *note = data;
    g_clear_pointer(&note->request, site_request_free);
    g_free(note->text);
}

static Batch batch_make(void)
{
    Batch batch = {.hits = g_string_new(NULL), .notes = g_array_new(FALSE, FALSE, sizeof(Note))};
    g_array_set_clear_func(batch.notes, clear_note);
    return batch;
}

static void batch_clear(Batch *batch)
{
    g_string_free(batch->hits, TRUE);
    g_array_unref(batch->notes);
}

static bool is_past_deadline(const Journal *journal)
{
    return journal->deadline_us && g_get_monotonic_time() > journal->deadline_us;
}

/* A pipe that has room takes PIPE_BUF bytes without blocking, and keeps them apart from other writers'. */
static void flush(Journal *journal)
{
    const GString *out = journal->out;
    for (size_t done = 0; done < out->len && !is_past_deadline(journal);) {
        if (poll(&(struct pollfd){.fd = journal->fd, .events = POLLOUT}, 1, POLL_MS) <= 0)
            continue;
        const char *start = out->str + done, *end = memrchr(start, '\n', MIN(out->len - done, PIPE_BUF));
        ssize_t written = write(journal->fd, start, end ? (size_t)(end + 1 - start) : PIPE_BUF);
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            break;
        done += (size_t)MAX(written, 0);
    }
    g_string_truncate(journal->out, 0);
}

static void put_printable(Journal *journal, const char *text)
{
    g_autofree char *printable = log_printable(text);
    g_string_append(journal->out, printable);
}

static void put_number(GString *out, size_t number)
{
    char digits[24], *start = digits + sizeof digits;
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    g_string_append_len(out, start, digits + sizeof digits - start);
}

/* Most URLs have no part that could hold a credential, and nothing that a terminal would obey. */
static bool is_harmless(const char *text)
{
    while (*text >= ' ' && *text <= '~' && *text != '?' && *text != '@' && *text != '#' && *text != ';' && *text != '%')
        text++;
    return !*text;
}

static void put_hit(Journal *journal, const Hit *hit, const char *text)
{
    static const char *const sources[SOURCE_COUNT] = {[SOURCE_RECORDED] = " (recorded, ",
                                                      [SOURCE_DIST] = " (dist, ",
                                                      [SOURCE_DOCUMENT] = " (document, ",
                                                      [SOURCE_STUB] = " (stub, ",
                                                      [SOURCE_SYNTHESISED] = " (synthesised, "};
    GString *out = journal->out;
    if (hit->status)
        put_number(out, (size_t)hit->status);
    g_string_append(out, hit->status ? " " : "failed ");
    if (is_harmless(text)) {
        g_string_append(out, text);
    } else {
        g_autofree char *scrubbed = request_scrub_url(journal->salted, text);
        put_printable(journal, scrubbed);
    }
    g_string_append(out, sources[hit->source]);
    put_number(out, hit->body_bytes);
    g_string_append(out, " bytes)\n");
}

static char *describe_miss(const Journal *journal, const Note *note, bool explains)
{
    g_autoptr(Miss) miss = miss_new(note->request);
    if (explains && note->is_whole && !note->text)
        miss_explain_from(miss, journal->archive, note->request);
    g_autofree char *url = request_scrub_url(journal->salted, miss->url);
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%d %s %s", note->status, miss->method, url);
    if (miss->operation)
        g_string_append_printf(line, " (%s)", miss->operation);
    g_string_append_printf(line, ": %s", note->text ? note->text : "in neither the dist nor the recording");
    if (miss->nearest_url)
        g_string_append_printf(line, "; nearest: %s %s; %s", miss->nearest_method, miss->nearest_url, miss->difference);
    return g_string_free(line, FALSE);
}

static void put_hits(Journal *journal, const char *at, const char *end)
{
    while (at < end) {
        Hit hit;
        memcpy(&hit, at, sizeof hit);
        put_hit(journal, &hit, at + sizeof hit);
        at += sizeof hit + hit.text_bytes;
    }
}

static void write_batch(Journal *journal, const Batch *batch)
{
    int64_t explain_until_us = g_get_monotonic_time() + EXPLAINING_US;
    const char *hits = batch->hits->str;
    guint done = 0;
    for (guint i = 0; i < batch->notes->len; i++) {
        const Note *note = &g_array_index(batch->notes, Note, i);
        put_hits(journal, hits + done, hits + note->place);
        done = note->place;
        g_autofree char *miss =
            note->request ? describe_miss(journal, note, g_get_monotonic_time() < explain_until_us) : NULL;
        put_printable(journal, miss ? miss : note->text);
        g_string_append_c(journal->out, '\n');
    }
    put_hits(journal, hits + done, hits + batch->hits->len);
    if (batch->dropped_hits || batch->dropped_notes)
        g_string_append_printf(journal->out,
                               "the log fell behind, and dropped %" G_GUINT64_FORMAT " hits and %" G_GUINT64_FORMAT
                               " misses\n",
                               batch->dropped_hits, batch->dropped_notes);
    flush(journal);
}

static void *write_lines(void *data)
{
    Journal *journal = data;
    for (bool is_last = false; !is_last;) {
        Batch empty = batch_make();
        g_mutex_lock(&journal->lock);
        while (!journal->has_news)
            g_cond_wait(&journal->woken, &journal->lock);
        Batch batch = journal->batch;
        journal->batch = empty;
        journal->has_news = false;
        is_last = journal->deadline_us;
        g_mutex_unlock(&journal->lock);
        write_batch(journal, &batch);
        batch_clear(&batch);
        if (!journal->deadline_us)
            g_usleep(REST_US);
    }
    return NULL;
}

Journal *journal_new(int fd, const Archive *archive, bool has_hits)
{
    Journal *journal = g_new(Journal, 1);
    *journal = (Journal){.fd = fd,
                         .archive = archive,
                         .salted = archive_new(),
                         .has_hits = has_hits,
                         .out = g_string_new(NULL),
                         .batch = batch_make()};
    g_mutex_init(&journal->lock);
    g_cond_init(&journal->woken);
    journal->thread = g_thread_new("journal", write_lines, journal);
    return journal;
}

static void unlock_with_news(Journal *journal)
{
    if (!journal->has_news)
        g_cond_signal(&journal->woken);
    journal->has_news = true;
    g_mutex_unlock(&journal->lock);
}

void journal_free(Journal *journal)
{
    g_mutex_lock(&journal->lock);
    journal->deadline_us = g_get_monotonic_time() + PARTING_US;
    unlock_with_news(journal);
    g_thread_join(journal->thread);
    batch_clear(&journal->batch);
    g_string_free(journal->out, TRUE);
    archive_free(journal->salted);
    g_cond_clear(&journal->woken);
    g_mutex_clear(&journal->lock);
    g_free(journal);
}

static size_t body_bytes(GBytes *body)
{
    return body ? g_bytes_get_size(body) : 0;
}

static void add_hit(Batch *batch, const SiteRequest *request, const SiteResponse *response)
{
    if (batch->hits->len >= JOURNAL_HIT_BYTES) {
        batch->dropped_hits++;
        return;
    }
    const char *parts[] = {request->method, " ", request->scheme, "://", request->authority, request->path};
    Hit hit = {body_bytes(response->body), 1, response->status, response->source};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        hit.text_bytes += strlen(parts[i]);
    size_t start = batch->hits->len;
    g_string_set_size(batch->hits, start + sizeof hit + hit.text_bytes);
    char *at = mempcpy(batch->hits->str + start, &hit, sizeof hit);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        at = stpcpy(at, parts[i]);
}

/* `request` and `text` may be NULL, and are copied. */
static void add_note(Batch *batch, int status, const SiteRequest *request, const char *text)
{
    if (batch->note_bytes >= JOURNAL_MISS_BYTES) {
        batch->dropped_notes++;
        return;
    }
    Note note = {.place = (guint)batch->hits->len, .status = status, .text = g_strdup(text)};
    batch->note_bytes += NOTE_BYTES;
    if (request) {
        SiteRequest kept = {.method = request->method,
                            .scheme = request->scheme,
                            .authority = request->authority,
                            .path = request->path,
                            .content_type = request->content_type};
        note.is_whole = body_bytes(request->body) <= MOST_BODY_BYTES;
        kept.body = note.is_whole ? request->body : NULL;
        note.request = site_request_copy(&kept);
        batch->note_bytes += strlen(kept.method) + strlen(kept.scheme) + strlen(kept.authority) + strlen(kept.path) +
                             (kept.content_type ? strlen(kept.content_type) : 0) + body_bytes(kept.body);
    }
    g_array_append_val(batch->notes, note);
}

void journal_add(Journal *journal, const SiteRequest *request, const SiteResponse *response)
{
    bool is_hit = response->source != SOURCE_MISS && !response->problem;
    if (is_hit && !journal->has_hits)
        return;
    request = response->masked ? response->masked : request;
    g_mutex_lock(&journal->lock);
    if (is_hit)
        add_hit(&journal->batch, request, response);
    else
        add_note(&journal->batch, response->status, request, response->problem);
    unlock_with_news(journal);
}

void journal_say(Journal *journal, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_mutex_lock(&journal->lock);
    add_note(&journal->batch, 0, NULL, text);
    unlock_with_news(journal);
}
