#include "harness/trace/spool.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 20 };

#define OPENING "{\"traceEvents\":["
#define CLOSING "\n]}"

typedef enum { BEFORE_EVENTS, AMONG_EVENTS, AFTER_EVENTS } Progress;

struct Spool {
    const Scrubber *scrubber;
    FILE *file;
    GString *pending; /* the start of an event */
    Progress progress;
    guint64 events;
    off_t events_end;
};

static bool fail_to_keep(GError **error)
{
    return error_set(error, "cannot keep the trace in %s: %s; make room, or set TMPDIR to another folder",
                     g_get_tmp_dir(), g_strerror(errno));
}

static bool fail_to_follow(GError **error)
{
    return error_set(error, "this Chrome's trace is not the JSON that DevTools opens; try another with --chrome");
}

Spool *spool_new(const Scrubber *scrubber, GError **error)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("reprise-trace-XXXXXX", &path, error);
    if (fd < 0)
        return NULL;
    unlink(path);
    return g_memdup2(&(Spool){.scrubber = scrubber, .file = fdopen(fd, "w"), .pending = g_string_new(NULL)},
                     sizeof(Spool));
}

void spool_free(Spool *spool)
{
    if (!spool)
        return;
    fclose(spool->file);
    g_string_free(spool->pending, TRUE);
    g_free(spool);
}

static void skip(Span *rest, size_t length)
{
    *rest = (Span){rest->start + length, rest->length - length};
}

/* Moves the whole events at the start of `rest` to `out`. */
static bool take_events(Spool *spool, Span *rest, GString *out, GError **error)
{
    for (;;) {
        skip(rest, strspn(rest->start, ", \t\r\n"));
        if (*rest->start == ']') {
            spool->progress = AFTER_EVENTS;
            return true;
        }
        Span ahead = *rest;
        Outlined event;
        OutlineStep step = outline_value(&ahead, &event);
        if (step == OUTLINE_CUT_SHORT)
            return rest->length <= SPOOL_MAX_EVENT_BYTES || fail_to_follow(error);
        g_string_append(out, spool->events++ ? ",\n" : "\n");
        if (step != OUTLINE_VALUE || *event.text.start != '{' || !scrubber_write(spool->scrubber, event.text, out))
            return fail_to_follow(error);
        *rest = ahead;
    }
}

bool spool_take(void *data, const char *text, size_t length, GError **error)
{
    Spool *spool = data;
    if (spool->progress == AFTER_EVENTS)
        return true;
    g_string_append_len(spool->pending, text, (gssize)length);
    Span rest = {spool->pending->str, spool->pending->len};
    g_autoptr(GString) out = g_string_new(NULL);
    if (spool->progress == BEFORE_EVENTS) {
        if (rest.length < strlen(OPENING))
            return true;
        if (!g_str_has_prefix(rest.start, OPENING))
            return fail_to_follow(error);
        skip(&rest, strlen(OPENING));
        g_string_append(out, OPENING);
        spool->progress = AMONG_EVENTS;
    }
    if (!take_events(spool, &rest, out, error))
        return false;
    g_string_erase(spool->pending, 0, rest.start - spool->pending->str);
    return fwrite(out->str, 1, out->len, spool->file) == out->len || fail_to_keep(error);
}

Trace *spool_read(Spool *spool, GError **error)
{
    if (spool->progress != AFTER_EVENTS) {
        g_set_error_literal(error, REPRISE_ERROR, ERROR_INVALID_LOAD, "Chrome's trace was cut short");
        return NULL;
    }
    spool->events_end = ftello(spool->file);
    if (fputs(CLOSING, spool->file) == EOF || fflush(spool->file) != 0) {
        fail_to_keep(error);
        return NULL;
    }
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fileno(spool->file));
    Trace *trace = NULL;
    g_autoptr(CallTree) profile = NULL;
    if (!trace_read_any(path, &trace, &profile, error))
        g_prefix_error(error, "Chrome's trace cannot be read: ");
    return trace;
}

bool spool_write(const Spool *spool, const json_t *metadata, Draft *draft, GError **error)
{
    g_autofree char *piece = g_malloc(COPY_BYTES);
    for (off_t done = 0; done < spool->events_end;) {
        ssize_t length = pread(fileno(spool->file), piece, (size_t)MIN(COPY_BYTES, spool->events_end - done), done);
        if (length <= 0)
            return fail_to_keep(error);
        if (!draft_write(draft, piece, (size_t)length, error))
            return false;
        done += length;
    }
    g_autofree char *members = json_dumps(metadata, JSON_COMPACT | JSON_PLAIN_NUMBERS);
    g_autofree char *end = g_strconcat("\n],\"metadata\":", members, "}\n", NULL);
    return draft_write(draft, end, strlen(end), error);
}
